-- What Lua code can reach of the native side, used in ways that it was not made for.
local skynet = require "skynet"
local case = require "case"
local json = require "skyloom.json"

case("the_modules_metamethod_refuses_what_is_no_table", function()
	assert(case.fails(getmetatable(skynet).__index, 1, "call"):find "table expected")
end)

case("a_table_that_an_inner_pairs_rebuilds_is_refused", function()
	for _, encode in ipairs { skynet.packstring, json.encode } do
		local outer = {}
		outer.inner = setmetatable({}, {
			__pairs = function()
				outer.inner = nil
				for index = 1, 20 do outer["key" .. index] = index end
				return next, {}
			end,
		})
		assert(case.fails(encode, outer):find "__pairs changes meanwhile")
	end
end)

case("a_decoder_that_has_been_collected_says_so", function()
	local outcome
	local function leave_garbage()
		local holder = setmetatable({}, { __gc = function(self) outcome = select(2, pcall(self.decode, "\0")) end })
		holder.decode = require("skyloom.internal.skynet.cluster.codec").request_decoder()
	end
	collectgarbage "stop"
	leave_garbage()
	collectgarbage()
	collectgarbage "restart"
	assert(outcome:find "has been collected")
end)

case.run()
