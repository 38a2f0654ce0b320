-- What the patches must leave as it is in Lua.
local case = require "case"
local sharetable = require "skynet.sharetable"
local skynet = require "skynet"

local function write_file(path, text) assert(io.open(path, "w")):write(text):close() end

case("a_bitwise_operand_with_a_jump_compiles_among_many_constants", function()
	local names = {}
	for i = 1, 260 do names[i] = ('"item%d"'):format(i) end
	local flags = load(("local rare = ... local _ = { %s } return 1 | (rare and 2 or 4)"):format(table.concat(names, ",")))
	case.equal(flags(true), 3)
end)

case("a_string_equals_its_copy_from_code_or_data_that_is_shared_later", function()
	local mine, texts = {}, {}
	for id = 1, 3000 do
		local text = (id % 2 == 0 and "late_%d" or "late %d"):format(id)
		mine[text], texts[id] = id, ("%q"):format(text)
	end
	write_file("late.lua", ("return { %s }"):format(table.concat(texts, ",")))
	sharetable.loadtable("late", mine)
	local theirs = sharetable.query "late"
	for id, text in ipairs(dofile "late.lua") do
		assert(text == texts[id]:sub(2, -2) and mine[text] == id and theirs[text] == id and next(theirs, text) ~= text)
		mine[text] = nil
	end
	case.equal(next(mine), nil)
end)

case("reserved_words_stay_reserved_once_code_has_them_as_constants", function()
	write_file("words.lua", 'return { "while", "goto", "end" }')
	write_file("wordy.lua", 'assert(not load "local end = 1" and load "while false do goto on ::on:: end")')
	case.equal(dofile "words.lua", { "while", "goto", "end" })
	skynet.kill(require("skynet.service").new("wordy", function() dofile "wordy.lua" end))
end)

case("each_load_of_a_file_has_its_own_upvalues_and_environment", function()
	write_file("counter.lua", "local count = 0 return function() count = count + step return count end")
	local by_one, by_ten = loadfile("counter.lua", "t", { step = 1 })(), loadfile("counter.lua", "t", { step = 10 })()
	case.equal({ by_one(), by_ten(), by_one() }, { 1, 10, 2 })
	case.equal(debug.getinfo(load(string.dump(by_one))).short_src, "counter.lua")
end)

case("code_outlives_its_place_in_the_cache_while_a_service_has_it", function()
	local kept = {}
	for edition = 1, 20 do
		write_file("edition.lua", ('return function() return "edition %d" end, "note %d"'):format(edition, edition))
		require("skynet.codecache").clear()
		kept[edition] = select(edition % 2 + 1, dofile "edition.lua")
		collectgarbage()
	end
	case.equal({ kept[1], kept[2](), kept[18]() }, { "note 1", "edition 2", "edition 18" })
end)

case("a_list_of_functions_in_a_module_keeps_its_order", function()
	for number, key in ipairs { "#M + 1", "%d", "tonumber '%d'" } do
		local source, order = "local M = {} ", {}
		for at = 1, 8 do source = source .. ("M[%s] = function() end function M.f%d() end "):format(key:format(at), at) end
		write_file("listed" .. number, source .. "return M")
		for each in pairs(dofile("listed" .. number)) do order[#order + 1] = math.tointeger(each) end
		local expected = {}
		for each in pairs(load(source .. "return M")()) do expected[#expected + 1] = math.tointeger(each) end
		case.equal(order, expected)
	end
end)

case("a_table_that_a_file_fills_has_just_what_was_set", function()
	local steps = {
		"function M.%s() end",
		"M.%s = 1",
		"M.%s = nil",
		"if not M then M.%s = 2 end",
		"M['not a name: %s'] = 3",
		"rawset(M, '%s' .. 'x', 4)",
		"M.%s = (function() local count = 0 for _ in pairs(M) do count = count + 1 end return count end)()",
		"M.%s = collectgarbage()",
	}
	local function describe(module)
		local entries = {}
		for key, value in pairs(module) do
			entries[#entries + 1] = key .. "=" .. (type(value) == "function" and "f" or module[key])
		end
		table.sort(entries)
		return entries
	end
	math.randomseed(7)
	for number = 1, 100 do
		local source = "local M = { " .. ("a = 1, b = nil, c = 3, "):rep(math.random(0, 3)) .. "}"
		for _ = 1, math.random(5, 80) do
			source = source .. "\n" .. steps[math.random(2) == 1 and 1 or math.random(#steps)]:format("f" .. math.random(60))
		end
		write_file("filled" .. number, source .. " return M")
		case.equal(describe(dofile("filled" .. number)), describe(load(source .. " return M")()))
	end
end)

case("require_asks_the_searchers_in_their_order", function()
	local searchers, count = package.searchers, 0
	local function source_of_next()
		count = count + 1
		write_file(("ordered%d.lua"):format(count), "return 'file'")
		-- In a coroutine, `require` goes another way. A comparison cannot yield.
		local result
		table.sort({ 1, 2 }, function() result = result or { require("ordered" .. count) } end)
		return result
	end
	local function own() return function() return "own" end, "here" end
	package.path = "./?.lua;" .. package.path
	case.equal(source_of_next(), { "file", "./ordered1.lua" })
	function package.preload.ordered2() return "preloaded" end
	case.equal(source_of_next(), { "preloaded", ":preload:" })
	for place = 1, 3 do
		local usual = searchers[place]
		searchers[place] = own
		case.equal(source_of_next()[1], place < 3 and "own" or "file")
		searchers[place] = usual
	end
end)

case("integers_become_the_text_that_format_gives", function()
	for _, number in ipairs { 0, -1, 10, 1234567890123, math.mininteger, math.maxinteger } do
		case.equal({ tostring(number), "" .. number }, { ("%d"):format(number), ("%d"):format(number) })
	end
end)

case("loops_give_what_their_iterators_would", function()
	local seen = {}
	local endless = setmetatable({ "a" }, { __index = function(_, index) return index < 4 and index or nil end })
	for _, value in ipairs(endless) do seen[#seen + 1] = value end
	for key, value, extra in pairs { x = 1 } do seen[#seen + 1] = ("%s %s %s"):format(key, value, extra) end
	for key in next, { "p", "q" }, 1 do seen[#seen + 1] = key end
	for index in ipairs {}, { [math.mininteger] = true }, math.maxinteger do seen[#seen + 1] = index end
	case.equal(seen, { "a", 2, 3, "x 1 nil", 2, math.mininteger })
	assert(case.fails(function() for _ in next, {}, "absent" do end end):find "invalid key") -- luacheck: ignore 542
end)

case("a_call_hook_sees_each_step_of_a_loop", function()
	local steps = 0
	debug.sethook(function() steps = steps + (debug.getinfo(2, "f").func == next and 1 or 0) end, "c")
	for _ in pairs { 1, 2, 3 } do end -- luacheck: ignore 542
	debug.sethook()
	case.equal(steps, 4)
end)

case.run()
