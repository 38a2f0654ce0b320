-- Sends requests straight to the db service.
local skynet = require "skynet"
local case = require "case"
local db_service = require "skyloom.internal.db.db_service"

local requests = {}

local guests, units = 0, 0

function requests.call(...) return skynet.call(db_service.address(), "lua", ...) end

function requests.new_player()
	guests = guests + 1
	local _, player = assert(requests.call("add_guest", "digest " .. guests))
	local _, epoch = assert(requests.call("load_player", player))
	return player, epoch
end

---Returns a function that sends the requests of a new unit: `unit(steps, operation, ...)`.
function requests.new_unit(mode)
	units = units + 1
	local id = units
	return function(...)
		local opens = mode
		mode = false
		return requests.call("unit", id, opens, ...)
	end
end

---Starts `body(...)`, and returns a function that waits for the list of its results.
function requests.start(body, ...)
	local results
	skynet.fork(function(...) results = table.pack(pcall(body, ...)) end, ...)
	return function()
		case.eventually(function() return results end)
		assert(results[1], results[2])
		return { table.unpack(results, 2, results.n) }
	end
end

---Runs `body(1)` to `body(count)` side by side, and returns the results of each.
function requests.together(count, body)
	local results = {}
	for index = 1, count do results[index] = requests.start(body, index) end
	for index = 1, count do results[index] = results[index]() end
	return results
end

return requests
