-- A room that tells what it was given. A ticket's data can make it slow, or make it fail.
local skynet = require "skynet"
local rooms = require "skyloom.rooms"

local field = { calls = {} }

function field.on_create(room, match)
	if match.tickets[1].data == "broken" then error "no field today" end
	room.match, room.joined = match, {}
end

function field.on_join(room, player, ticket)
	if ticket.data == "unwelcome" then rooms.refuse "unwelcome" end
	if ticket.data == "slow" then skynet.sleep(100) end
	room.joined[player.id] = ticket.team
end

function field.calls.report(room) return { match = room.match, joined = room.joined } end

return field
