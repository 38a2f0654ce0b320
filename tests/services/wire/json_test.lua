local case = require "case"
local json = require "skyloom.json"
local values = require "skyloom.internal.wire.values"

local function fails_with(text, ...)
	local reason = case.fails(...)
	assert(reason:find(text, 1, true), reason)
end

local function random_value(depth)
	local kind = math.random(depth > 0 and 6 or 4)
	if kind == 1 then return math.random(0) >> math.random(0, 63) end
	if kind == 2 then return (math.random() - 0.5) * 10.0 ^ math.random(-300, 300) end
	if kind == 3 then return math.random(2) == 1 end
	if kind == 4 then return utf8.char(math.random(0, 127), math.random(0, 0xD7FF), math.random(0xE000, 0x10FFFF)) end
	local container = {}
	for index = 1, math.random(0, 4) do
		container[kind == 5 and index or utf8.char(math.random(0, 300))] = random_value(depth - 1)
	end
	return container
end

local function same(left, right)
	if type(left) ~= "table" then return left == right and math.type(left) == math.type(right) end
	for key in pairs(right) do
		if left[key] == nil then return false end
	end
	for key, value in pairs(left) do
		if not same(value, right[key]) then return false end
	end
	return true
end

case("random_values_come_back_exactly", function()
	math.randomseed(1)
	for _ = 1, 3000 do
		local value = { random_value(4) }
		assert(same(value, json.decode(json.encode(value))), json.encode(value))
	end
end)

case("damaged_bytes_give_a_value_or_an_error", function()
	math.randomseed(2)
	for _ = 1, 3000 do
		local bytes = values.encode("value", { random_value(3) })
		local at = math.random(#bytes)
		fails_with("damaged", values.decode, bytes:sub(1, at - 1))
		local altered = bytes:sub(1, at - 1) .. string.char(math.random(0, 12)) .. bytes:sub(at + 1)
		local ok, reason = pcall(values.decode, altered)
		assert(ok or reason:find "damaged", reason)
	end
	fails_with("damaged", values.decode, ("\6"):rep(100000))
	fails_with("damaged", values.decode, "\7\7\10\2\10") -- a table as a key
end)

case("tables_are_arrays_when_their_keys_are_one_to_n_or_they_are_marked", function()
	case.equal(json.encode { {}, json.array(), { 1, 2 }, { [2] = 1 } }, '[{},[],[1,2],{"2":1}]')
	case.equal(json.encode { [3] = "c", [2] = "b", [1] = "a" }, '["a","b","c"]')
	case.equal(json.decode(json.encode { 1, nil, 3 }), { ["1"] = 1, ["3"] = 3 })
	case.equal(json.encode(json.decode "[[], {}]"), "[[],{}]")
	fails_with("it has a metatable", json.array, setmetatable({}, {}))
end)

case("integers_stay_integers_and_floats_floats", function()
	case.equal(json.encode { 1, 1.0, 1e100, math.mininteger }, "[1,1.0,1e+100,-9223372036854775808]")
	case.equal(json.decode "[1, 1.0, 1e2, 9223372036854775808]", { 1, 1.0, 100.0, 2.0 ^ 63 })
end)

case("null_is_nil_and_a_byte_order_mark_is_passed_over", function()
	case.equal(json.decode '\xEF\xBB\xBF{"a": null, "b": [1, null, 3]}\r\n', { b = { 1, nil, 3 } })
	case.equal(json.encode(nil), "null")
end)

case("a_proxy_is_read_through_pairs", function()
	local proxy = setmetatable({}, { __pairs = function() return pairs { "a", "b" } end })
	case.equal(json.encode { list = proxy }, '{"list":["a","b"]}')
	fails_with("no way", json.encode, setmetatable({}, { __pairs = function() error "no way" end }))
end)

case("what_json_cannot_hold_is_named", function()
	fails_with("value.a[2] is infinite", json.encode, { a = { 1, math.huge } })
	fails_with([[value["a\x0ab"] is not UTF-8]], json.encode, { ["a\nb"] = "\xED\xA0\x80" })
	fails_with("value has a key that is not UTF-8", json.encode, { ["\255"] = 1 })
	fails_with("neither a string nor an integer", json.encode, { [1.5] = 1 })
	local deep = {}
	for _ = 1, 99 do
		deep = { deep }
	end
	case.equal(json.decode(json.encode(deep)), deep)
	fails_with("nested more than 100 deep", json.encode, { deep })
end)

case("what_is_not_json_is_refused", function()
	for _, text in ipairs { "", "{", "[1,]", "1 2", "NaN", '"\255"', '"\\ud800"', "1e999", ("["):rep(100000) } do
		fails_with("cannot decode the JSON", json.decode, text)
	end
end)

case("a_byte_order_mark_is_passed_over", function() case.equal(json.decode "\u{FEFF}[1]", { 1 }) end)

case.run()
