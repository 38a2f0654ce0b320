-- skynet.stm: one writer's value, and its readers.
local case = require "case"
local inbox = require "inbox"
local skynet = require "skynet"
local stm = require "skynet.stm"

local function reader_of(writer) return stm.newcopy(stm.copy(writer)) end

case("each_reader_sees_the_latest_value_once", function()
	local writer = stm.new(skynet.pack(1))
	local first, second = reader_of(writer), reader_of(writer)
	case.equal({ first(skynet.unpack) }, { true, 1 })
	case.equal({ first(skynet.unpack) }, { false })
	writer(skynet.pack(2))
	writer(skynet.pack(3, "three"))
	for _, reader in ipairs { first, second } do
		case.equal({ reader(skynet.unpack) }, { true, 3, "three" })
		case.equal({ reader(skynet.unpack) }, { false })
	end
end)

case("a_value_may_be_a_string_and_the_decoder_gets_one_more_argument", function()
	local writer = stm.new ""
	local reader = reader_of(writer)
	local function decode(pointer, size, extra) return skynet.tostring(pointer, size), extra end
	case.equal({ reader(decode) }, { true, "" })
	writer "a\0b"
	case.equal({ reader(decode, "extra", "dropped") }, { true, "a\0b", "extra" })
end)

case("a_write_while_a_reader_decodes_leaves_its_bytes_alone", function()
	local writer = stm.new(("old"):rep(100))
	local reader = reader_of(writer)
	local _, text = reader(function(pointer, size)
		writer(("new"):rep(100))
		return skynet.tostring(pointer, size)
	end)
	case.equal(text, ("old"):rep(100))
	case.equal({ reader(skynet.tostring) }, { true, ("new"):rep(100) })
end)

case("readers_find_nothing_new_once_the_writer_is_collected", function()
	local writers = { stm.new "unread" }
	local handle = stm.copy(writers[1])
	local early = stm.newcopy(handle)
	writers[1] = nil
	collectgarbage()
	case.equal({ early(skynet.tostring), stm.newcopy(handle)(skynet.tostring) }, { false, false })
end)

case("services_that_share_one_handle_read_whole_values_in_order", function()
	local LAST, writer, finished = 20000, stm.new(skynet.pack(0, "")), inbox()
	local handle = stm.copy(writer)
	for _ = 1, 3 do
		local follower = skynet.newservice "stm_follower"
		skynet.fork(function() finished.put(pcall(skynet.call, follower, "lua", handle, LAST)) end)
	end
	for number = 1, LAST do
		writer(skynet.pack(number, ("x"):rep(number % 500)))
		if number % 100 == 0 then skynet.yield() end
	end
	for _ = 1, 3 do case.equal({ finished.take() }, { true, LAST }) end
end)

case("misuse_raises_and_names_the_cause", function()
	local writer = stm.new "value"
	local reader, block, size = reader_of(writer), skynet.pack(1)
	assert(case.fails(stm.new):find "needs a value")
	assert(case.fails(stm.new, {}):find "not a table")
	assert(case.fails(writer, block):find "needs its size")
	assert(case.fails(stm.copy, reader):find "not the object")
	for _, handle in ipairs { block, writer, 1 } do assert(case.fails(stm.newcopy, handle):find "stm.copy") end
	assert(case.fails(reader):find "function expected")
	skynet.trash(block, size)
	case.equal({ reader(skynet.tostring) }, { true, "value" })
end)

case.run()
