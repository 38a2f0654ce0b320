-- What there is to collect.
local rules = require "rules"

local WARNING_SECONDS, BIG_STARS, BIG_VALUE, DRAG = 3, 6, 3, 3

local stars = {}

-- A random point within `radius` of the centre.
function stars.somewhere(radius)
	local angle, distance = math.random() * 2 * math.pi, radius * math.sqrt(math.random())
	return distance * math.cos(angle), distance * math.sin(angle)
end

local function add(room, x, y, value)
	room.star_count = room.star_count + 1
	return room:spawn { kind = "star", x = x, y = y, value = value, size = 8 + 3 * value, _ripe_at = room.time + 0.3 }
end

function stars.take(room, star)
	room:remove(star)
	room.star_count = room.star_count - 1
	return star.value
end

function stars.scatter(room, x, y, count, value)
	for _ = 1, count do
		local star = add(room, x, y, value)
		star._vx, star._vy = stars.somewhere(700)
	end
end

-- Everyone is shown where a shower will fall, so that they meet there.
local function shower(room)
	local due, place = room.showered + rules.shower_seconds - room.time, room.state.shower
	if not place and due <= WARNING_SECONDS then
		local x, y = stars.somewhere(rules.radius * 0.7)
		room.state.shower = { x = x // 1, y = y // 1 }
	elseif place and due <= 0 then
		stars.scatter(room, place.x, place.y, BIG_STARS, BIG_VALUE)
		room.state.shower, room.showered = nil, room.time
	end
end

function stars.update(room, dt)
	for _ = 1, math.min(rules.stars - room.star_count, 5) do
		local x, y = stars.somewhere(rules.radius - 40)
		local is_clear = true
		for _, thing in ipairs(room:near(x, y, 65)) do is_clear = is_clear and thing.kind == "star" end
		if is_clear then add(room, x, y, 1) end
	end
	shower(room)
	for _, star in pairs(room.entities) do
		if star.kind == "star" and star._vx then
			local x, y = star.x + star._vx * dt, star.y + star._vy * dt
			local inward = math.min((rules.radius - 30) / math.sqrt(x * x + y * y), 1)
			star.x, star.y = x * inward, y * inward
			star._vx, star._vy = star._vx * (1 - DRAG * dt), star._vy * (1 - DRAG * dt)
			if math.abs(star._vx) + math.abs(star._vy) < 10 then star._vx = nil end
		end
	end
end

return stars
