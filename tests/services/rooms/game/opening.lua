-- For test cases: rooms that run the case's code, and fake clients in them.
local rooms = require "skyloom.rooms"
local test = require "skyloom.test"

local opening = {}

---@return table room, function inside
function opening.open(setup, kind)
	local room = rooms.create(kind or "hall", { data = setup })
	return room, function(code) return rooms.call(room.id, "lua", { code = code }) end
end

---A client that has its snapshot.
function opening.seat(room, on_join)
	local client = test.client()
	client:call("join", { room = room.id, data = on_join })
	test.eventually(function() return client.room end)
	return client
end

return opening
