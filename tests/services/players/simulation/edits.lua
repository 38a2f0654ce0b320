-- Writes to nested tables. The game makes them to a player's state, and the model to a plain table.
-- Each takes the table, two random numbers, and a function through which a module's table goes on its way in.
local CATALOG = { { level = 1, gems = { 1, 2 } }, { level = 2, gems = {}, name = "a rather long name for a sword" } }
local MOST = 12
-- Keys of every kind that can be stored.
local KEYS = { "head", "hand", "foot", 1, 2, 3, 40, -1, 0.5, true }

local function key(number) return KEYS[number % #KEYS + 1] end
local function new_item(number) return { level = number, gems = { number % 7 } } end
local function place(list, number) return number % math.max(#list, 1) + 1 end

local function add(list, number, value)
	if #list >= MOST then table.remove(list, 1) end
	table.insert(list, number % (#list + 1) + 1, value)
end

local function any_item(things, number)
	local holder = number % 3
	number = number // 3
	local list = holder == 0 and things.bag or things.house.cellar.shelf
	return holder == 2 and things.worn[key(number)] or list[place(list, number)] or new_item(number)
end

return {
	function(things, a, b) add(things.bag, a, new_item(b)) end,
	function(things, a) add(things.bag, #things.bag, new_item(a)) end,
	function(things, a, b, own) add(things.bag, a, own(CATALOG[b % 2 + 1])) end,
	function(things, a) table.remove(things.bag, place(things.bag, a)) end,
	function(things) things.bag[#things.bag] = nil end,
	function(things) table.sort(things.bag, function(one, other) return one.level < other.level end) end,
	function(things, a, b) table.sort(any_item(things, a).gems, b % 2 == 0 and function(x, y) return x > y end or nil) end,
	function(things, a, b) any_item(things, a).level = b end,
	function(things, a, b) any_item(things, a).name = b % 3 > 0 and ("n"):rep(b % 90) or nil end,
	function(things, a, b) rawset(any_item(things, a), "worth", b % 2 == 0 and b / 4 or false) end,
	function(things, a, b) add(any_item(things, a).gems, b, b) end,
	function(things, a, b) things.worn[key(a)] = new_item(b) end,
	function(things, a) things.worn[key(a)] = nil end,

	-- Moves
	function(things, a, b) things.worn[key(a)] = table.remove(things.bag, place(things.bag, b)) end,
	function(things, a, b) things.worn[key(a)], things.worn[key(b)] = things.worn[key(b)], things.worn[key(a)] end,
	function(things, a, b)
		local item = table.remove(things.bag, place(things.bag, a)) or new_item(a)
		item.level = item.level + 1 -- while it is in no state
		add(things.house.cellar.shelf, b, item)
	end,
	function(things) things.bag, things.house.cellar.shelf = things.house.cellar.shelf, things.bag end,
	function(things) table.move(things.bag, 1, math.min(#things.bag, 3), 1, things.house.cellar.shelf) end,

	-- Tables that are held twice
	function(things, a, b) things.worn[key(a)] = any_item(things, b) end,
	function(things, a, b) add(things.bag, a, any_item(things, b)) end,
	function(things, a, b) any_item(things, a).gems = any_item(things, b).gems end,
	function(things) things.house.cellar.shelf = things.bag end,

	-- Subtrees that are replaced
	function(things, a, b) things.house = { cellar = { shelf = { new_item(a) } }, door = b } end,
	function(things, a) things.house.cellar = { shelf = things.house.cellar.shelf, lamp = a } end,
	function(things, a)
		local kept = {}
		for _, item in ipairs(things.bag) do kept[#kept + 1] = item.level % 4 ~= a % 4 and item or nil end
		things.bag = kept
	end,
}
