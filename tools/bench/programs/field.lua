-- A room in which every player keeps walking, and which measures its own ticks. 1,000 players on this square have about
-- 30 entities in view; a smaller room shows everything to everyone, and so does the `kind` "crowd".
local skynet = require "skynet"
local json = require "skyloom.json"

local SIDE, VIEW, SPEED = skynet.getenv "kind" == "crowd" and 50 or 1000, 100, 40
local capacity = math.tointeger(skynet.getenv "size")

local field = {
	capacity = capacity,
	view = capacity > 100 and VIEW or nil,
	private = { "gold" },
	decimals = { x = 1, y = 1 },
	arguments = { steer = { angle = { type = "number", min = -10, max = 10 } } },
	inputs = {},
	calls = {},
}

---@type number[]
local lateness = {}

function field.on_join(room, player)
	local x, y = math.random() * SIDE, math.random() * SIDE
	player.focus = room:spawn { owner = player.id, name = "Walker " .. player.id, x = x, y = y, hp = 100, gold = 0 }
	player.focus._dx, player.focus._dy = SPEED, 0
end

function field.on_leave(room, player)
	room:remove(player.focus)
end

function field.inputs.steer(_, player, args)
	player.focus._dx, player.focus._dy = math.cos(args.angle) * SPEED, math.sin(args.angle) * SPEED
end

function field.on_tick(room, dt)
	lateness[#lateness + 1] = room.late
	for _, walker in pairs(room.entities) do
		walker.x, walker.y = (walker.x + walker._dx * dt) % SIDE, (walker.y + walker._dy * dt) % SIDE
	end
end

---@return number[] seconds by which each tick since the last call was late
function field.calls.lateness()
	local taken = lateness
	lateness = {}
	return taken
end

---The size of the whole state, rounded as in a frame, and the sum of what each player has in view.
---@return { bytes: integer, in_view: integer }
function field.calls.survey(room)
	local whole, in_view = {}, 0
	for id, walker in pairs(room.entities) do
		local x, y = math.floor(walker.x * 10) / 10, math.floor(walker.y * 10) / 10
		whole[tostring(id)] = { owner = walker.owner, name = walker.name, x = x, y = y, hp = walker.hp }
		in_view = in_view + #room:near(walker.x, walker.y, field.view or math.huge)
	end
	return { bytes = #json.encode(whole), in_view = in_view }
end

return field
