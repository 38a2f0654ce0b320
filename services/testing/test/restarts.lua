-- Ends the game and starts it again, while the case goes on.
local clock = require "skyloom.internal.testing.test.clock"
local runner = require "skyloom.internal.testing.test.runner"
local storage = require "skyloom.internal.db.storage"
local unique = require "skyloom.internal.api.unique"

local restarts = {}

---The case has outlived the services whose addresses its modules remember.
local function forget_addresses()
	unique.forget()
	-- A call that finds the db service gone fails, and the next one goes to the new service.
	storage.try("get", "")
	clock.settle()
end

---@param after_steps integer
function restarts.crash(after_steps)
	runner.crash(after_steps)
	forget_addresses()
end

function restarts.restart()
	clock.settle()
	runner.restart()
	forget_addresses()
end

return restarts
