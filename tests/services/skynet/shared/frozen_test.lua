-- Writes, metatables and updates of shared tables.
local builder = require "skynet.datasheet.builder"
local case = require "case"
local sharedata = require "skynet.sharedata"
local sharetable = require "skynet.sharetable"
local skynet = require "skynet"

local function share(name, content)
	sharetable.loadtable(name, content)
	return sharetable.query(name)
end

case("every_write_raises_in_each_kind_and_names_its_key", function()
	local original = { row = { price = 100, 3, 1, 2 }, inner = { row = { price = 1, 2, 1 } } }
	sharedata.new("written", original)
	builder.new("written", original)
	local roots = { share("written", original), sharedata.query "written", require("skynet.datasheet").query "written" }
	for _, root in ipairs(roots) do
		for _, row in ipairs { root.row, root.inner.row } do
			assert(case.fails(function() row.price = 50 end):find "frozen_test.lua:%d+: cannot set price in a shared table")
			assert(case.fails(function() row[1] = nil end):find("cannot set [1]", 1, true))
			case.fails(function() setmetatable({}, { __newindex = row }).price = 1 end)
			case.fails(load("price = 1", "=globals", "t", row))
			case.fails(rawset, row, true, 1)
			case.fails(table.insert, row, 1)
			case.fails(table.remove, row)
			case.fails(table.sort, row)
			case.fails(table.move, { 9 }, 1, 1, 1, row)
			case.fails(debug.setmetatable, row, nil)
		end
		case.equal(root, original)
	end
end)

case("sharetable_keeps_a_metatable_but_no_way_to_write", function()
	local class = { __index = { health = 9 }, __newindex = function() error "never" end, __mode = "v" }
	class.__call = function(self, times) return self.attack * times end
	local monsters = share("monsters", { setmetatable({ attack = 3 }, class), setmetatable({ attack = 4 }, class) })
	case.equal({ monsters[1].health, monsters[2](2) }, { 9, 8 })
	assert(getmetatable(monsters[1]) == getmetatable(monsters[2]))
	assert(case.fails(function() monsters[1].speed = 1 end):find "shared table")
end)

case("sharedata_ignores_metatables_and_both_take_what_pairs_gives", function()
	sharedata.new("plain", setmetatable({ 1 }, { __index = _G }))
	case.equal({ sharedata.query("plain")[1], sharedata.query("plain").print }, { 1 })
	local function dropping_pairs()
		collectgarbage()
		return next, { price = 5, inner = { "x" } }
	end
	local proxied = { setmetatable({}, { __pairs = dropping_pairs }), { "y" } }
	case.equal(share("proxied", proxied), { { price = 5, inner = { "x" } }, { "y" } })
end)

case("what_cannot_be_shared_is_named_by_its_place", function()
	local rate = 2
	for cause, content in pairs {
		["table.rows[2].cost, which is a function that uses the local rate"] = {
			rows = { 1, { cost = function() return rate end } },
		},
		["table.file, which is a userdata"] = { file = io.stdout },
		["table.set, which has a table as a key"] = { set = { [{}] = true } },
	} do
		assert(case.fails(sharetable.loadtable, "refused", content):find(cause, 1, true), cause)
	end
	local classy = "return { setmetatable({}, { __index = function() return print end }) }"
	local cause = "table[1](its metatable).__index, which is a function that uses a global"
	assert(case.fails(sharetable.loadstring, "refused", classy):find(cause, 1, true))
	case.equal(sharetable.query "refused", nil)
end)

case("a_table_that_is_given_loses_metatables_that_cannot_be_shared", function()
	local strict = { __index = function(_, key) error("no " .. key) end }
	case.equal(share("strict", { setmetatable({ 1 }, strict) })[1].other, nil)
end)

case("a_pairs_that_makes_tables_without_end_is_refused", function()
	local endless = {}
	function endless.__pairs() return next, { setmetatable({}, endless), { setmetatable({}, endless) } } end
	assert(case.fails(sharetable.loadtable, "endless", setmetatable({}, endless)):find "over 200 deep")
end)

case("a_weak_table_keeps_the_rows_of_the_latest_version", function()
	local notes = setmetatable({ [share("weak", { {} })[1]] = "note" }, { __mode = "k" })
	collectgarbage()
	case.equal(notes[sharetable.query("weak")[1]], "note")
end)

case("a_loop_over_a_table_with_rows_as_keys_visits_each_once_through_updates", function()
	local function version(price)
		local rows = {}
		for id = 1, 40 do rows[id] = { id = id, price = price } end
		return rows
	end
	local stock, visits, price = {}, {}, 0
	for id, row in ipairs(share("stock", version(price))) do stock[row] = id end
	for row, id in pairs(stock) do
		price = price + 1
		sharetable.loadtable("stock", version(price))
		sharetable.update "stock"
		assert(row.id == id and row.price == price and stock[row] == id and not visits[id])
		visits[id] = true
	end
	case.equal(#visits, 40)
end)

case("an_update_passes_a_loop_whose_key_its_table_has_lost", function()
	local function version(price)
		local rows = {}
		for id = 1, 40 do rows[id] = { price = price } end
		return rows
	end
	local rows = share("jobs", version(1))
	local pending = { [rows[1]] = true }
	local take_one = coroutine.wrap(function()
		for row in pairs(pending) do
			pending[row] = nil
			if coroutine.yield() then break end
		end
	end)
	take_one()
	for id = 2, 40 do pending[rows[id]] = true end
	sharetable.loadtable("jobs", version(2))
	sharetable.update "jobs"
	case.equal({ rows[2].price, pending[rows[2]] }, { 2, true })
	take_one(true)
end)

case("a_table_in_a_cycle_has_one_view", function()
	local function map(size, cost)
		local towns, head = {}, { cost = cost }
		for id = 1, size do towns[id] = { id = id, cost = cost } end
		for id, town in ipairs(towns) do town.roads = { towns[id % size + 1], towns[id * 7 % size + 1] } end
		head.next = { next = { next = head } }
		return { towns = towns, ring = head }
	end
	sharedata.new("map", map(50, 1))
	local root = sharedata.query "map"
	local ring, town = root.ring, root.towns[1]
	for cost = 1, 3 do
		sharedata.update("map", map(50 + cost, cost))
		for step = 1, 1000 do town = town.roads[step % 2 + 1] end
		assert(town == root.towns[town.id] and town.cost == cost and ring.next.next.next == ring)
		collectgarbage()
	end
	sharedata.update("map", {})
	assert(ring.next.next.next == ring and town.roads[1].cost == 3)
end)

case("a_scan_of_views_lets_the_collector_run", function()
	sharedata.new("scanned", "local rows = {} for id = 1, 100000 do rows[id] = { cost = { gold = 1 } } end return rows")
	local rows, gold = sharedata.query "scanned", 0
	collectgarbage()
	collectgarbage()
	local before = collectgarbage "count"
	for id = 1, #rows do gold = gold + rows[id].cost.gold end
	local after = collectgarbage "count"
	assert(gold == 100000 and after < 3 * before + 4096, after)
end)

case("a_view_follows_the_path_by_which_it_was_read", function()
	local spring, summer = { name = "spring" }, { name = "summer" }
	sharedata.new("seasons", { all = { spring, summer }, now = spring })
	local root = sharedata.query "seasons"
	local first, now, by_next, by_rawget = root.all[1], root.now, select(2, next(root.all)), rawget(root, "now")
	assert(first == by_next and now == by_rawget and getmetatable(now) == nil)
	collectgarbage()
	sharedata.update("seasons", { all = { spring, summer }, now = summer })
	case.equal({ first.name, now.name }, { "spring", "summer" })
end)

case("a_very_deep_table_is_shared_and_updated", function()
	local function chain(tip)
		for _ = 1, 100000 do tip = { tip } end
		return tip
	end
	local held = share("deep", chain { 1 })
	for _ = 1, 100000 do held = held[1] end
	sharetable.loadtable("deep", chain { 2 })
	sharetable.update "deep"
	case.equal(held, { 2 })
end)

case("update_reaches_keys_metatables_upvalues_and_waiting_coroutines", function()
	local function version(price) return { row = { price = price }, class = { __index = { price = price } } } end
	local root = share("held", version(1))
	local notes, object = { [root.row] = "note" }, setmetatable({}, root.class)
	local closure = (function(row) return function() return row.price end end)(root.row)
	local waiting = coroutine.wrap(function(row, ...) return coroutine.yield(), row.price, (...).price end)
	waiting(root.row, root.row)
	local forked = nil
	skynet.fork(function(row) forked = row.price end, root.row)
	sharetable.loadtable("held", version(2))
	sharetable.update("held", "never loaded")
	skynet.yield()
	assert(root == sharetable.query "held" and notes[root.row] == "note" and next(notes, root.row) == nil)
	case.equal({ object.price, closure(), forked, waiting(2) }, { 2, 2, 2, 2, 2, 2 })
end)

case("a_loop_that_an_update_interrupts_goes_on", function()
	local function version(prefix)
		local rows = { kept = { prefix } }
		for id = 1, 50 do rows[prefix .. id] = { id } end
		return rows
	end
	local steps = 0
	for _ in pairs(share("looped", version "a")) do
		steps = steps + 1
		sharetable.loadtable("looped", version("b" .. steps))
		sharetable.update "looped"
	end
	case.equal(steps, 51)

	sharedata.new("looped", version "a")
	local seen = {}
	for key, row in pairs(sharedata.query "looped") do
		seen[key] = row
		sharedata.update("looped", version "b")
	end
	case.equal(seen.kept, { "b" })
end)

case("views_follow_as_tables_vanish_return_and_merge", function()
	local function update(a, b) sharedata.update("paths", { a = a, b = b }) end
	sharedata.new("paths", { a = { 1 }, b = { 2 } })
	local root = sharedata.query "paths"
	local a, b = root.a, root.b
	update(nil, { 3 })
	collectgarbage()
	case.equal({ a[1], b[1], root.a }, { 1, 3 })
	update({ 4 }, { 5 })
	assert(a == root.a and b == root.b and a[1] == 4)
	for price = 6, 8 do
		local both = { price }
		update(both, both)
		collectgarbage()
		case.equal({ a[1], b[1] }, { price, price })
	end
end)

case("a_table_that_was_in_several_places_never_becomes_just_one_of_them", function()
	local none, rare = { inner = {} }, { inner = { "gem" } }
	local function version(first, second) return { { drops = first }, { drops = second }, { drops = second } } end
	local held = { share("drops", version(none, none))[2].drops }
	held[2] = held[1].inner
	for _, step in ipairs { { rare, none }, { rare, rare } } do
		sharetable.loadtable("drops", version(step[1], step[2]))
		sharetable.update "drops"
		case.equal(held, { step[2], step[2].inner })
	end
end)

case.run()
