-- What our own services need of the node, beyond Skynet's API.
local skynet = require "skynet"
local services = require "skyloom.internal.api.services"

local SHUTDOWN_MESSAGE = 256
local STAGES = { listeners = 0, players = 1, game = 2, storage = 3 }

local node = { config_folder = services.config_folder, shut_down = services.shut_down }

---@type { stage: integer, run: function }[]
local hooks = {}

-- The node sends one message for each hook. The earliest stage runs first, and within it the latest hook.
local function run_next_hook()
	local chosen = #hooks
	for index = #hooks, 1, -1 do
		if hooks[index].stage < hooks[chosen].stage then chosen = index end
	end
	table.remove(hooks, chosen).run()
	skynet.ret()
end

---Calls `run` at that stage of the node's shutdown. It may wait. If it raises, the exit status is 1.
---@param stage "listeners"|"players"|"game"|"storage"
---@param run fun()
function node.on_shutdown(stage, run)
	local number = STAGES[stage] or error(("there is no shutdown stage %q"):format(stage), 2)
	skynet._proto[SHUTDOWN_MESSAGE] = { id = SHUTDOWN_MESSAGE, unpack = skynet.unpack, dispatch = run_next_hook }
	hooks[#hooks + 1] = { stage = number, run = run }
	services.stop_at(number)
end

return node
