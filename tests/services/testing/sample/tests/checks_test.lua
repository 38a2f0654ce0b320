local skynet = require "skynet"
local service = require "skyloom.service"
local test = require "skyloom.test"

test.case("pairs and next keep Lua's rules", function()
	local mixed = { "a", "b", "c", x = 1, y = 2, [2.5] = 3, [false] = 4, [{}] = 5, [print] = 6 }
	local keys, pairs_seen = {}, 0
	for key in pairs(mixed) do
		keys[#keys + 1] = key
		for _ in next, mixed do pairs_seen = pairs_seen + 1 end
		mixed[key] = nil
	end
	test.equal({ #keys, keys[1], keys[2], keys[3], pairs_seen, next(mixed) }, { 9, 1, 2, 3, 45 })
	for key in pairs(setmetatable({}, { __pairs = function() return ipairs { "own" } end })) do keys = key end
	test.equal(keys, 1)
	test.raises(function() pairs(nil) end, "table expected, got nil")
end)

test.case("an error in a service can be expected", function()
	test.raises(function() service.call(".tools", "fail", "first") end, "first")
	test.expect_error "second"
	service.send(".tools", "fail", "second")
end)

test.case("equality goes by content, through cycles", function()
	local one, other = { n = 1 }, { n = 1.0 }
	one.self, other.self = one, other
	test.equal(one, other)
	test.raises(function() test.equal({ 1 }, { 1, false }) end, "at [2]: expected false, actual nil")
	test.raises(function() test.equal({ extra = skynet.self() }, {}) end, "at .extra")
	test.raises(function() test.equal(0.1 + 0.2, 0.3) end, "0.30000000000000004")
	test.raises(function() test.near(0 / 0, 0) end, "the numbers differ")
end)

test.case("only a line's level makes it an error, which a case may expect", function()
	local log = require "skyloom.log"
	require("skynet").error("ERROR", debug.traceback "no fault")
	log.warn "late"
	test.expect_error "unpaid"
	log.error "unpaid"
end)
