-- Runs the requests `room.NAME`, each in its player's queue.
local arguments = require "skyloom.internal.agent.arguments"
local outcome = require "skyloom.internal.rooms.outcome"
local refusal = require "skyloom.internal.refusal"
local requests = require "skyloom.internal.requests"
local seats = require "skyloom.internal.rooms.seats"
local stage = require "skyloom.internal.rooms.stage"
local values = require "skyloom.internal.values"

local inputs = {}

---@param seat? skyloom.RoomSeat
local function expect_seated(seat)
	if not seat or seat.gone or stage.closing then refusal.raise("not_in_room", "the player has left the room") end
end

---@param seat skyloom.RoomSeat
---@param command string
---@param args table
---@return any
local function apply(seat, command, args)
	local game, name = stage.game, command:sub(#"room." + 1)
	local input = game.inputs and game.inputs[name]
	if type(input) ~= "function" then
		return refusal.raise("unknown_command", ('the room has no input "%s"'):format(name))
	end
	if game.arguments then args = arguments.hold(args, game.arguments[name]) end
	return stage.visible((input(stage.room, seat.player, args)), seat.id)
end

---@param seat skyloom.RoomSeat
---@param ticket integer
local function run_input(seat, ticket)
	expect_seated(seat)
	requests.reply(ticket, apply(seat, requests.open(ticket)))
end

---@param seat skyloom.RoomSeat
---@param command string
---@param args string encoded
---@return any
local function run_far_input(seat, command, args)
	expect_seated(seat)
	return apply(seat, command, values.decode(args))
end

---The input of a player on another node.
---@param id integer
---@return boolean ok, any result as `outcome.of` gives them
function inputs.from_afar(id, ...)
	local seat = seats.taken[id]
	if not seat then return outcome.of(expect_seated) end
	local _ <close> = stage.work()
	return seat.queue(outcome.of, run_far_input, seat, ...)
end

---@param seat? skyloom.RoomSeat
---@param ticket integer
---@param id integer
local function serve(seat, ticket, id)
	local ok, failure = xpcall(run_input, refusal.trace, seat, ticket)
	if not ok then refusal.answer(ticket, failure, id) end
end

---@param ticket integer
---@param id integer
function inputs.from_here(ticket, id)
	local seat = seats.taken[id]
	if not seat then return serve(nil, ticket, id) end
	-- The service outlives this, since the player's `on_leave` stands behind it in the queue.
	return seat.queue(serve, seat, ticket, id)
end

return inputs
