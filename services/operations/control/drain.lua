-- `skyloom drain`: the node sheds its players and rooms, and then shuts down.
local skynet = require "skynet"
local log = require "skyloom.log"
local node = require "skyloom.internal.kit.node"
local node_state = require "skyloom.internal.api.node_state"
local services = require "skyloom.internal.api.services"
local time = require "skyloom.internal.kit.time"

local DEFAULT_SECONDS = 300
local POLL_SECONDS = 0.05

---@param name string
---@return integer? players how many that service still has
local function drain(name)
	local address = services.resolve(name)
	return address and skynet.call(address, "lua", "drain")
end

---@param arguments table<string, string>
---@return boolean ok, string text
return function(arguments)
	local seconds = tonumber(arguments.timeout or DEFAULT_SECONDS)
	if not (seconds and seconds >= 0) then error(("--timeout takes seconds, not %q"):format(arguments.timeout), 0) end
	if node_state.is_draining() then error("the node is draining already", 0) end
	node_state.set_draining()
	local deadline = time.now() + seconds
	log.info("the node is draining", { timeout = seconds })

	drain "skyloom.cluster"
	local logged_in, seated
	while true do
		seated, logged_in = drain "skyloom.rooms" or 0, drain "skyloom.gateway" or 0
		if logged_in + seated == 0 or time.now() >= deadline then break end
		time.sleep(POLL_SECONDS)
	end

	-- Reply as late as possible, when the players are saved and the game's services have stopped.
	local stopped, _, caller = {}, skynet.context()
	node.on_shutdown("storage", function()
		skynet.wakeup(stopped)
		while services.list()[caller] do time.sleep(0.01) end -- it exits once it has forwarded the reply
	end)
	node.shut_down(0)
	skynet.wait(stopped)
	if logged_in + seated == 0 then return true, "drained" end
	return true, ("drained at the deadline, with %d players logged in and %d seats taken"):format(logged_in, seated)
end
