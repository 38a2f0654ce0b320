-- Saves the example game's player.lua ten times while `size` players are active: the longest time from a save until
-- every agent runs the new code.
local skynet = require "skynet.manager"
local report = require "report"
local services = require "skyloom.internal.api.services"

local SAVES, HUNDREDTHS_BETWEEN = 10, 31
local HOOK = '\nfunction __reload() require("skynet").send(".reloader", "lua", %d) end\n'

---@return integer agents, integer players
local function census()
	local agents, players = 0, 0
	for address, service in pairs(services.list()) do
		if service.label:find "^snlua player" then
			agents, players = agents + 1, players + skynet.call(address, "debug", "INFO").players
		end
	end
	return agents, players
end

local function measure()
	local size, source, longest = tonumber(skynet.getenv "size"), assert(io.open "player.lua"):read "a", 0
	while select(2, census()) < size do skynet.sleep(10) end
	for save = 1, SAVES do
		skynet.sleep(HUNDREDTHS_BETWEEN)
		local left, done = census(), {}
		skynet.dispatch("lua", function(_, _, edition)
			left = left - (edition == save and 1 or 0)
			if left == 0 then skynet.wakeup(done) end
		end)
		local began = skynet.hpc()
		report.write_file("player.lua", source .. HOOK:format(save))
		skynet.wait(done)
		longest = math.max(longest, skynet.hpc() - began)
	end
	report.figure("delay", longest / 1e6, "ms")
end

skynet.start(function()
	skynet.newservice "serve_game"
	skynet.register ".reloader"
	skynet.fork(measure)
end)
