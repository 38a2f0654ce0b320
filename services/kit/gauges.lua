-- Gauges that our services keep up to date, so that the admin port need not ask a service that is stuck.
local series = require "skyloom.internal.kit.series"

---@param name string
---@param help string
---@return fun(value: number) set
local function gauge(name, help)
	series.declare(name, "gauge", help, "", "")
	local found = series.find(name, "")
	return function(value) series.set(found, value) end
end

return {
	players = gauge("skyloom_players", "Players who are logged in, those in their grace time included."),
	rooms = gauge("skyloom_rooms", "Rooms that are open."),
}
