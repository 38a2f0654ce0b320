-- The program from which the build profiles Lua: guilds that raid, trade, march and chat. It should use the language
-- as gameplay does, and copy no benchmark, or the profile would flatter that one.
local send, days = ...

local SCHOOLS = { "fire", "frost", "steel", "venom" }
local SIDE = 24
local STUNNED, SHIELDED, CURSED = 1, 2, 4
local STEPS = { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } }

local seed = 20240229

---@param most integer
---@return integer
local function roll(most)
	seed = (seed * 1103515245 + 12345) & 0x7fffffff
	return (seed >> 8) % most + 1
end

---@class training.Hero
---@field [string] any
local Hero = {}
Hero.__index = Hero

---@param id integer
---@param guild table
---@return training.Hero
function Hero.new(id, guild)
	local hero = { id = id, name = ("hero%03d"):format(id), guild = guild, level = 1, gold = 200, flags = 0, bag = {} }
	hero.school, hero.health, hero.power, hero.luck = SCHOOLS[id % #SCHOOLS + 1], 100.0, 9 + roll(6), roll(40) / 100
	hero.resists = { fire = 0.1, frost = 0.25, [hero.school] = 0.5 }
	return setmetatable(hero, Hero)
end

---@return boolean
function Hero:is_ready() return self.health > 0 and self.flags & STUNNED == 0 and not self.away end

---@param target training.Hero
---@return number
function Hero:strike(target)
	local damage = self.power * (1 + self.level / 20) * (1.0 - (target.resists[self.school] or 0))
	if math.random() < self.luck then damage = damage * 1.75 end
	if target.flags & SHIELDED ~= 0 then damage, target.flags = damage / 2, target.flags & ~SHIELDED end
	if damage >= 24.5 and target.school ~= "steel" then target.flags = target.flags | CURSED end
	target.health = math.max(0, target.health - damage)
	return damage
end

---@param item string
---@param change integer
function Hero:store(item, change)
	local count = (self.bag[item] or 0) + change
	if count < 0 then error({ code = "not_enough", item = item }) end
	self.bag[item] = count > 0 and count or nil
end

local listeners = {}

---@param event string
local function emit(event, ...)
	for _, listener in ipairs(listeners[event] or {}) do listener(select("#", ...), ...) end
end

---@param ours training.Hero[]
---@param theirs training.Hero[]
---@return table report
local function raid(ours, theirs)
	local dealt, round, fallen = {}, 0, {}
	repeat
		round = round + 1
		for at = 1, #ours do
			local hero, target = ours[at], theirs[roll(#theirs)]
			if hero:is_ready() and target.health > 0 then
				dealt[hero.name] = (dealt[hero.name] or 0) + math.floor(hero:strike(target))
				if target.health <= 0 then table.insert(fallen, target.id) end
			end
		end
		ours, theirs = theirs, ours
	until #fallen >= #ours or round == 16
	return { rounds = round, dealt = dealt, fallen = fallen, won = round % 2 == 1 }
end

---@param ground number[][]
---@param goal integer
---@return number cost
local function march(ground, goal)
	local costs, frontier = { [0] = 0 }, { 0 }
	while #frontier > 0 do
		local cell = table.remove(frontier, #frontier > 12 and 1 or #frontier)
		if cell == goal then break end
		for _, step in ipairs(STEPS) do
			local column, row = cell % SIDE + step[1], cell // SIDE + step[2]
			local onward = row * SIDE + column
			if column >= 0 and column < SIDE and row >= 0 and row < SIDE and costs[onward] == nil then
				costs[onward] = costs[cell] + ground[row + 1][column + 1] + math.abs(-step[1]) * 0.5
				frontier[#frontier + 1] = onward
			end
		end
	end
	return costs[goal] or math.huge
end

---@param heroes training.Hero[]
local function trade(heroes)
	local offers = {}
	for _, hero in ipairs(heroes) do
		for item, count in pairs(hero.bag) do
			if count > 1 then offers[#offers + 1] = { seller = hero, item = item, price = roll(90) + count } end
		end
	end
	table.sort(offers, function(one, other) return one.price < other.price end)
	for at = 1, math.min(#offers, 60) do
		local offer, buyer = offers[at], heroes[roll(#heroes)]
		local is_sold, refusal = pcall(offer.seller.store, offer.seller, offer.item, -roll(2) - at // 55 * 9)
		if is_sold then
			buyer:store(offer.item, 1)
			buyer.gold, offer.seller.gold = buyer.gold - offer.price, offer.seller.gold + offer.price
			emit("sale", buyer, offer.price)
		end
		assert(send({ cmd = "sale", item = offer.item, ok = is_sold, refusal = refusal }).cmd == "sale")
	end
end

---@param hero training.Hero
---@return string
local function chat(hero)
	local line = hero.name .. " of " .. hero.guild.name .. " wants " .. tostring(roll(500)) .. " gold for ore" .. roll(9)
	local words = {}
	for word in line:gmatch "%w+" do words[#words + 1] = #word > 5 and word:sub(1, 5):upper() or word end
	local amount = tonumber(line:match "(%d+) gold")
	local framed = string.pack(">s2", (table.concat(words, " "):gsub("gold", "coins")))
	if type(amount) == "number" and line:find("ore", 1, true) and framed:byte(3) then hero.asks = amount end
	return ("[%s] %.1f %d"):format(string.unpack(">s2", framed), hero.health, #framed)
end

---@param hero training.Hero
---@return fun(): boolean
local function quest(hero)
	return coroutine.wrap(function()
		while true do
			for _ = 1, roll(3) do coroutine.yield(false) end
			hero:store("ore" .. roll(9), roll(3))
			hero.level = math.min(hero.level + 1, 60)
			coroutine.yield(true)
		end
	end)
end

if days == 0 then return send { cmd = "hello", hero = Hero.new(1, { name = "none" }).resists } end

local guilds, heroes, quests, ground, turnover = {}, {}, {}, {}, 0
for id = 1, 12 do guilds[id] = { name = "guild" .. id, members = {}, fame = 0, history = {} } end
for id = 1, 240 do
	local guild = guilds[id % #guilds + 1]
	heroes[id] = Hero.new(id, guild)
	guild.members[#guild.members + 1], quests[heroes[id]] = heroes[id], quest(heroes[id])
end
for row = 1, SIDE do
	ground[row] = {}
	for column = 1, SIDE do ground[row][column] = 1.5 + math.sin(row * 0.7) * math.cos(column / 3) + 1.1 ^ roll(4) end
end
listeners.sale = { function(_, _, price) turnover = turnover + price end, function(_, buyer) buyer.asks = nil end }

for day = 1, days do
	for hero, advance in pairs(quests) do
		hero.health, hero.flags, hero.away = 100.0, advance() and SHIELDED or 0, roll(20) == 1
	end
	for _, guild in ipairs(guilds) do
		local report = send(raid(guild.members, guilds[roll(#guilds)].members))
		guild.fame = guild.fame * 0.9 + math.sqrt(march(ground, roll(SIDE * SIDE - 1))) - (report.won and 0 or 2)
		guild.history[day % 30 + 1] = { day = day, report = report, table.unpack(report.fallen) }
	end
	trade(heroes)
	for _ = 1, 40 do send { cmd = "chat", text = chat(heroes[roll(#heroes)]), turnover = turnover } end
end
