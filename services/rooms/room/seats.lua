-- The players in a room, and how they come and go. What concerns one player runs in that player's queue.
local skynet = require "skynet"
local new_queue = require "skynet.queue"
local player_routes = require "skyloom.internal.rooms.room.player_routes"
local new_latch = require "skyloom.internal.kit.latch"
local outbox = require "skyloom.internal.rooms.room.outbox"
local outcome = require "skyloom.internal.kit.outcome"
local refusal = require "skyloom.internal.kit.refusal"
local router = require "skyloom.internal.gateway.router"
local context = require "skyloom.internal.rooms.room.context"
local time = require "skyloom.internal.kit.time"
local values = require "skyloom.internal.wire.values"
local world = require "skyloom.internal.rooms.sync.world"

-- How long a seat waits for a player who logs in on another node, and how often it looks.
local SEARCH_TIMEOUT, SEARCH_PAUSE = 10, 0.05
-- How long a join waits for that player's `on_join` or `on_leave` to return.
local JOIN_TIMEOUT, JOIN_PAUSE = 10, 0.01

---A player in a room. A game may add fields of its own, which last until the player leaves.
---@class skyloom.RoomPlayer
---@field id integer
---@field connected boolean
---@field focus? { x: number, y: number } the centre of the player's view, usually an entity
---@field view? number the radius of the player's view, in place of the room's
---@field missed_ticks integer the ticks in a row in which its `tick_input` has not run
---@field [string] any
local Player = {}
local meta = { __index = Player }

---Sends a push to this player's client. It never yields.
---@param name string
---@param data any
function Player:push(name, data)
	if getmetatable(self) ~= meta then error("call it with a colon, as player:push(...)", 2) end
	player_routes.push(self.id, name, data)
end

---@class skyloom.RoomSeat
---@field id integer
---@field number integer distinguishes it from the player's earlier seats
---@field join string the id of the join that began it
---@field player skyloom.RoomPlayer
---@field queue function
---@field route skyloom.Route to its node
---@field generation? integer what its frames carry to the relay of that node
---@field search? skyloom.internal.PlayerSearch the latest, if the player has changed nodes
---@field joined? boolean `on_join` has returned
---@field gone? boolean
---@field is_at_last_hook? boolean all its hooks but `on_leave` have returned
---@field ended skyloom.Latch opens when `on_leave` has returned
---@field seen table<integer, skyloom.Entity> what `on_enter_view` has been told of
---@field buffer? skyloom.internal.JitterBuffer made for its first `tick_input`
---@field input_tick integer the last in which that ran, or in which the player joined
---@field drawn_tick? number at which its client was drawing other entities, as of the last input that ran
---@field queued_ticks? integer for how long that input was in the buffer
---@field is_stepping? boolean its `tick_input` is running

local seats = {}

---@type table<integer, skyloom.RoomSeat> by player, until it is gone
local taken = {}
seats.taken = taken
---@type table<integer, skyloom.RoomSeat> by player, until its last hook has returned
local unfinished = {}
seats.unfinished = unfinished
---@type table<integer, { is_cancelled?: boolean }> by player, shared by the joins that wait for its earlier seat to end
local waiting = setmetatable({}, { __mode = "v" })
local last_number = 0

---@param seat skyloom.RoomSeat
local function free(seat)
	seat.gone, taken[seat.id] = true, nil
	player_routes.forget(seat)
	world.remove_viewer(context.world, seat.id)
	context.report("seat", seat.id, nil)
end

---@param seat skyloom.RoomSeat
local function unlist(seat)
	local room = context.room
	room.players[seat.id], room.count = nil, room.count - 1
end

---@param seat skyloom.RoomSeat
---@param reason string
local function run_on_leave(seat, reason)
	while seat.is_stepping do skynet.wait(seat) end
	seat.is_at_last_hook = true
	if seat.joined then
		unlist(seat)
		context.run_hook("on_leave", seat.player, reason)
	end
	unfinished[seat.id] = nil
	seat.ended:open()
end

---Removes the player at once, and runs `on_leave` after its other hooks. It never yields.
---@param id integer
---@param reason string
---@param message? string for the client
---@return boolean was_here
function seats.leave(id, reason, message)
	local seat = taken[id]
	if not seat then return false end
	if seat.joined and reason ~= "logout" then
		seat.route.exit(id, { room = context.room.id, reason = reason, message = message })
	end
	free(seat)
	context.fork(seat.queue, run_on_leave, seat, reason)
	return true
end

---@param seat skyloom.RoomSeat
---@param connected boolean
local function set_connected(seat, connected)
	if seat.gone or seat.player.connected == connected then return end
	seat.player.connected = connected
	context.run_hook(connected and "on_reconnect" or "on_disconnect", seat.player)
end

---@param id integer
---@param number integer
---@param event "disconnected"|"reconnected"|"moved"|"logout"
function seats.presence(id, number, event)
	local seat = taken[id]
	if not seat or seat.number ~= number then return end
	if event == "moved" or event == "logout" then
		seats.leave(id, event)
	else
		context.fork(seat.queue, set_connected, seat, event == "reconnected")
	end
end

---@param route skyloom.Route
function player_routes.on_loss(route)
	for id, seat in pairs(taken) do
		if seat.route == route then seats.leave(id, "logout") end
	end
end

---@class skyloom.internal.PlayerSearch
---@field in_turn function a queue
---@field connected? boolean nil until the player has been found

---@param seat skyloom.RoomSeat
---@param search skyloom.internal.PlayerSearch
---@param node? string where to look, if that is known
local function look_for(seat, search, node)
	if seat.gone or search.connected ~= nil then return end
	local has_moved
	if player_routes.find(seat, node) then search.connected, has_moved = player_routes.enter(seat, true) end
	if has_moved and not seat.gone then
		seats.leave(seat.id, "moved")
	elseif search.connected == nil then
		player_routes.forget(seat)
	end
end

---@param seat skyloom.RoomSeat
---@param search skyloom.internal.PlayerSearch
local function follow(seat, search)
	set_connected(seat, false)
	for _ = 1, SEARCH_TIMEOUT / SEARCH_PAUSE do
		time.sleep(SEARCH_PAUSE)
		search.in_turn(look_for, seat, search)
		if seat.gone then return end
		if search.connected ~= nil then return set_connected(seat, search.connected) end
	end
	seats.leave(seat.id, "logout")
end

---The player is moving to that node. It keeps its seat, as it does when it logs in again.
---@param id integer
---@param node? string nil if it may turn up on any
function seats.hand_over(id, node)
	local seat = taken[id]
	if not seat then return end
	player_routes.forget(seat)
	router.send_to_nodes(node, "skyloom.rooms", "expect_arrival", id, context.room.id)
	seat.search = { in_turn = new_queue() }
	context.fork(seat.queue, follow, seat, seat.search)
end

---Reattaches a player who has changed nodes at once. It waits for no hook, since a hook may be the caller.
---@param id integer
---@param node? string where the player is, if that is known
---@return boolean is_back
function seats.reclaim(id, node)
	local seat = taken[id]
	local search = seat and seat.search
	if not search then return false end
	search.in_turn(look_for, seat, search, node)
	return search.connected ~= nil and not seat.gone
end

---@param seat skyloom.RoomSeat
---@param data string
local function run_on_join(seat, data)
	if not player_routes.find(seat) then refusal.raise("not_logged_in", "the player is not logged in") end
	local held <close> = outbox.hold()
	if context.game.on_join then context.game.on_join(context.room, seat.player, values.decode(data)) end
	held:release()
end

---@param id integer
---@param data string
---@param join string
---@param queue function
local function admit(id, data, join, queue)
	local room = context.room
	if context.closing then refusal.raise("no_such_room", "the room has closed") end
	if room.locked then refusal.raise("room_locked", "the room takes no more players") end
	if room.count >= room.capacity then refusal.raise("room_full", "the room is full") end

	last_number = last_number + 1
	local player = setmetatable({ id = id, connected = true, missed_ticks = 0 }, meta)
	---@type skyloom.RoomSeat
	local seat = {
		id = id, number = last_number, join = join, player = player, queue = queue, seen = {}, ended = new_latch(),
		route = router.here, input_tick = room.tick,
	}
	taken[id], unfinished[id], room.players[id], room.count = seat, seat, player, room.count + 1
	context.report("seat", id, true)
	local ok, failure = xpcall(run_on_join, refusal.trace, seat, data)
	if not ok then
		if not seat.gone then
			free(seat)
			unfinished[id] = nil
			seat.ended:open()
		end
		unlist(seat)
		error(failure, 0)
	end

	-- Only now does the player leave the room that it was in.
	local connected = not seat.gone and player_routes.enter(seat)
	if connected == nil then seats.leave(id, "logout") end
	seat.joined = true
	if connected == nil then refusal.raise("not_logged_in", "the player has logged out") end
	if seat.gone then refusal.raise("no_such_room", "the room has closed, or has turned the player out") end
	world.add_viewer(context.world, id)
	set_connected(seat, connected --[[@as boolean]])
	context.publish()
end

---@param seat skyloom.RoomSeat
local function refuse_second_join(seat)
	local hook = seat.joined and "on_leave, or a hook before that," or "on_join"
	context.log_failure(("player %d cannot join again"):format(seat.id), ("its %s has not returned"):format(hook))
	refusal.raise("room_locked", "the player is still joining or leaving the room")
end

---A join does not use the queue of the player's earlier seat, since a hook in that queue may be waiting for the join.
---@param id integer
---@param data string encoded
---@param join string its id
---@return boolean ok, any result as from `outcome.encoded`
function seats.join(id, data, join)
	local _ <close> = context.keep_alive()
	local deadline, pause = time.now() + JOIN_TIMEOUT, 0.0
	local wait = waiting[id] or {}
	waiting[id] = wait
	seats.reclaim(id)
	while unfinished[id] and not wait.is_cancelled do
		local seat = unfinished[id]
		if seat.joined and not seat.gone then
			if seat.route.is_in(id, context.room.id) then return outcome.encoded(context.publish) end
			if not seat.gone then seats.leave(id, "moved") end -- the notice of that is still on its way
		elseif time.now() < deadline then
			time.sleep(pause)
			pause = JOIN_PAUSE
		else
			return outcome.encoded(refuse_second_join, seat)
		end
	end
	if wait.is_cancelled then return outcome.encoded(refusal.raise, "not_in_room", "the player has left the room") end
	local queue = new_queue()
	return queue(outcome.encoded, admit, id, data, join, queue)
end

---@param id integer
function seats.cancel_waiting_joins(id)
	if waiting[id] then waiting[id].is_cancelled, waiting[id] = true, nil end
end

return seats
