-- The global `require` and `skynet.init` already do what this module is for.
local skynet = require "skynet"
local init_lists = require("skyloom.internal.api.scheduling").init_lists()

local BEFORE_START = 1

---Runs the pending init functions now, so `skynet.start` has none left to run.
local function init_all()
	local waiting = init_lists[BEFORE_START] or {}
	while waiting[1] do table.remove(waiting, 1)() end
end

return { require = require, init = skynet.init, init_all = init_all }
