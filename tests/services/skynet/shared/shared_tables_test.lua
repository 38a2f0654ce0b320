-- skynet.sharetable and skynet.sharedata.
local case = require "case"
local sharedata = require "skynet.sharedata"
local sharetable = require "skynet.sharetable"
local skynet = require "skynet"

case("a_loaded_table_reads_like_the_original_and_refuses_writes", function()
	local original = { name = "items", rate = 0.5, open = false, list = { 10, 20, { deep = true } } }
	sharetable.loadtable("items", original)
	local items = sharetable.query "items"
	case.equal(items, original)
	case.equal({ #items.list, table.concat(items.list, ",", 1, 2), items.missing }, { 3, "10,20" })
	case.fails(function() items.name = "other" end)
	case.fails(function() items.list[3].added = 1 end)
	case.equal(sharetable.query "never loaded", nil)
end)

case("loadstring_and_loadfile_run_a_chunk_with_arguments", function()
	sharetable.loadstring("doubled", "local n = ... return { n * 2 }", 21)
	case.equal(sharetable.query "doubled", { 42 })
	assert(io.open("levels.lua", "w")):write("return { top = ... }"):close()
	sharetable.loadfile("levels.lua", 60)
	case.equal(sharetable.query "levels.lua", { top = 60 })
end)

case("a_service_sees_a_reload_after_its_own_update_even_through_inner_tables", function()
	sharetable.loadtable("prices", { version = 1, weapons = { sword = 100 } })
	local reader = skynet.newservice "table_reader"
	sharetable.loadtable("prices", { version = 2, weapons = { sword = 150 } })
	case.equal({ skynet.call(reader, "lua", "read") }, { 1, 100 })
	case.equal({ skynet.call(reader, "lua", "update") }, { 2, 150 })
end)

case("sharedata_readers_follow_an_update_unasked", function()
	sharedata.new("rules", { limit = 1, days = { "mon" } })
	local rules = sharedata.query "rules"
	local days = rules.days
	case.equal({ rules.limit, #days }, { 1, 1 })
	sharedata.update("rules", { limit = 2, days = { "mon", "tue" } })
	case.eventually(function() return rules.limit == 2 end)
	case.equal(days[2], "tue")
	case.equal(sharedata.deepcopy "rules", { limit = 2, days = { "mon", "tue" } })
end)

local function rows(count, price)
	local all = {}
	for id = 1, count do all[id] = { id = id, name = "item " .. id, price = price, drops = { id, id + 1 } } end
	return all
end

local function count_by_next(values)
	local count = 0
	for _ in next, values do count = count + 1 end
	return count
end

case("tables_of_any_size_can_be_walked_measured_and_packed", function()
	local by_name = {}
	for id = 1, 5000 do by_name["n" .. id], by_name[id * 7 + 0.5], by_name[-id] = id, true, "negative" end
	local original = { rows = rows(5000, 1), by_name = by_name, few = rows(2, 1), empty = {}, [false] = 1.0, [3] = 3 }
	sharetable.loadtable("sizes", original)
	local shared, last = sharetable.query "sizes", nil
	case.equal({ count_by_next(shared), count_by_next(shared.rows), count_by_next(shared.by_name) }, { 6, 5000, 15000 })
	for _, row in ipairs(shared.rows) do last = row end
	case.equal({ #shared.rows, last.name, next(shared.empty) }, { 5000, "item 5000" })
	case.equal({ shared.rows[2.0].id, shared.by_name[7.5], shared.rows[0], shared[{}], shared[0 / 0] }, { 2, true })
	assert(last == shared.rows[5000] and sharetable.query "sizes" == shared)
	case.equal(skynet.unpack(skynet.packstring(shared)), original)
	case.fails(function() shared.rows[1] = 1 end)
	case.fails(table.insert, shared.few, 1)
	case.fails(setmetatable, shared.few, {})
end)

case("random_tables_come_back_as_they_went_in", function()
	math.randomseed(7)
	local function scalar()
		return ({ math.random(-3, 40), math.random(), ("k\0"):rep(math.random(0, 9)), true, false })[math.random(5)]
	end
	local function random_table(depth)
		local made = {}
		for index = 1, math.random(0, 3) * math.random(0, 12) do
			local key = math.random(3) == 1 and scalar() or index
			made[key] = depth > 0 and math.random(4) == 1 and random_table(depth - 1) or scalar()
		end
		return made
	end
	sharetable.loadtable("random", {})
	local held = sharetable.query "random"
	for _ = 1, 60 do
		local original = random_table(3)
		sharetable.loadtable("random", original)
		sharetable.update "random"
		case.equal(held, original)
	end
end)

case("a_copy_that_takes_over_the_metatable_can_be_changed", function()
	local copy = setmetatable({}, getmetatable(sharetable.query("sizes").few))
	copy.price = 5
	case.equal(copy, { price = 5 })
end)

case("a_chunk_may_share_cycles_holes_and_functions_that_stand_alone", function()
	local source = "local t = { holes = { 1, nil, 3 }, cost = function(n) return n * 2 end } t.own = t return t"
	sharetable.loadstring("odd", source)
	local odd = sharetable.query "odd"
	case.equal({ odd.own.own == odd, odd.cost(4), #odd.holes, odd.holes }, { true, 8, 3, { 1, nil, 3 } })
end)

case("a_failed_load_keeps_the_version_before", function()
	for _, source in ipairs { "return 1", "(", "error 'no'", "return { function() return print end }" } do
		case.fails(sharetable.loadstring, "kept" .. source, source)
	end
	case.fails(sharetable.loadfile, "absent.lua")
	case.fails(sharedata.new, "rules", {})
	case.equal(sharedata.query("rules").limit, 2)
end)

case("a_file_is_read_afresh_and_may_have_a_byte_order_mark", function()
	assert(io.open("levels.lua", "w")):write("\239\187\191return {\r\n top = 70 }\r\n"):close()
	sharetable.loadfile "levels.lua"
	case.equal(sharetable.query "levels.lua", { top = 70 })
	case.equal(sharetable.queryall { "levels.lua", "never loaded" }, { ["levels.lua"] = { top = 70 } })
	case.equal(sharetable.queryall().doubled, { 42 })
end)

case("update_reaches_held_tables_as_they_grow_shrink_or_vanish", function()
	sharetable.loadtable("shapes", { grows = rows(2, 1), shrinks = rows(3000, 1), vanishes = rows(3000, 1) })
	local shapes = sharetable.query "shapes"
	local grows, shrinks, vanishes, drops = shapes.grows, shapes.shrinks, shapes.vanishes, shapes.shrinks[2].drops
	local second = { grows = rows(3000, 2), shrinks = rows(2, 2) }
	second.shrinks[2].drops = { "gold" }
	sharetable.loadtable("shapes", second)
	local newer = sharetable.query "shapes"
	case.equal({ #grows, #newer.grows }, { 2, 3000 })
	collectgarbage()
	sharetable.update "shapes"
	case.equal({ #grows, grows[3000].price, #shrinks, shrinks[1].price, drops }, { 3000, 2, 2, 2, { "gold" } })
	case.equal({ shapes.vanishes, vanishes[2999].price }, { nil, 1 })
	sharetable.loadtable("shapes", { grows = rows(1, 3) })
	sharetable.update "shapes"
	case.equal({ shapes.grows[1].price, newer.grows[1].price, #grows }, { 3, 3, 1 })
end)

case("sharedata_takes_chunks_files_and_paths_to_copy", function()
	sharedata.new("chunk", "speed = ... ; sizes = { math.max(1, 2) }", 5)
	case.equal(sharedata.query "chunk", { speed = 5, sizes = { 2 } })
	sharedata.update("chunk", "@levels.lua")
	case.equal(sharedata.query "chunk", { top = 70 })
	local days = sharedata.deepcopy("rules", "days")
	days[3] = "wed"
	case.equal({ sharedata.deepcopy("rules", "days", 2), sharedata.deepcopy("rules", "none", 1) }, { "tue" })
	sharedata.flush()
	sharedata.delete "chunk"
	case.fails(sharedata.query, "chunk")
	sharedata.new "chunk"
	case.equal(sharedata.query "chunk", {})
end)

case("sharedata_and_datasheet_readers_in_other_services_follow_each_update", function()
	local builder = require "skynet.datasheet.builder"
	sharedata.new("follow", { inner = { 0 } })
	builder.new("follow", { inner = { 0 } })
	local reader = skynet.newservice "table_follower"
	for version = 1, 3 do
		sharedata.update("follow", { inner = { version } })
		builder.update("follow", builder.compile { inner = { -version } })
		case.eventually(function() return table.concat(skynet.call(reader, "lua")) == version .. -version end)
	end
	case.fails(builder.new, "follow", {})
	case.fails(builder.update, "unknown", {})
	case.fails(require("skynet.datasheet").query, "unknown")
end)

case("a_compiled_datasheet_has_skynets_bytes", function()
	local dump = require "skynet.datasheet.dump"
	local sheet = string.pack("<I4I4I4I4", 48, 2, 0, 24)
		.. string.pack("<I4I4c4i4I4I4", 1, 1, "\1\4", -2, 0, 1)
		.. string.pack("<I4I4z", 0, 0, "a")
	case.equal(dump.dump { -2, a = {} }, sheet)
	local original = { 1.5, "text", { true, false, deep = { "text" } }, name = "" }
	case.equal((dump.undump(dump.diff(sheet, dump.dump(original)))), original)
	case.fails(dump.dump, { [5] = 1 })
end)

case.run()
