-- As many services as the key "crowd" says. Each fails when the file "say" tells it to, and its memory wanders.
local skynet = require "skynet"

local name = ...
local ballast

local function member()
	skynet.dispatch("lua", function(_, _, text)
		if text then error(text == "table" and { code = 5 } or text) end
		ballast = ("x"):rep(math.random(1 << 18))
		collectgarbage()
		return #ballast
	end)
end

local function leader()
	local members = {}
	for index = 1, tonumber(skynet.getenv "crowd") do members[index] = skynet.newservice("crowd", "Ärger" .. index) end
	skynet.fork(function()
		while true do
			skynet.sleep(10)
			for _, address in ipairs(members) do skynet.send(address, "lua") end
			local file <close> = io.open "say"
			if file then
				os.remove "say"
				for line in file:lines() do
					local index, text = line:match "(%d+) (.*)"
					skynet.send(members[tonumber(index)], "lua", text)
				end
			end
		end
	end)
end

skynet.start(name and member or leader)
