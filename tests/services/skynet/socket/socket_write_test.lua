-- skynet.socket: write, lwrite and the send-buffer warning.
-- config: {"socket_unsent_bytes": 16777216}
local case = require "case"
local inbox = require "inbox"
local net = require "net"
local skynet = require "skynet"
local socket = require "skynet.socket"

case("write_takes_a_string_a_list_or_a_pointer", function()
	local client, server = net.pair()
	case.equal(socket.write(client, "one "), true)
	case.equal(socket.write(client, { "two", "", " ", 3 }), true)
	case.equal(socket.write(client, skynet.pack("four", 5)), true) -- the socket frees the pointer
	socket.close(client)
	case.equal(socket.readall(server), "one two 3" .. skynet.packstring("four", 5))
end)

-- Low priority: while there is a backlog, writes go ahead of the lwrites that have not begun to leave.
case("lwrite_keeps_its_own_order", function()
	local client, server = net.pair()
	for i = 1, 50 do case.equal(socket.lwrite(client, i .. "\n"), true) end
	for i = 1, 50 do case.equal(socket.readline(server), tostring(i)) end
end)

case("any_service_may_write_to_a_socket", function()
	local client, server = net.pair()
	case.equal(skynet.call(skynet.newservice "socket_worker", "lua", "write", server, "from afar\n"), true)
	case.equal(socket.readline(client), "from afar")
	socket.write(client, "still mine\n")
	case.equal(socket.readline(server), "still mine")
end)

-- An agent answers its player, then tells the room, which writes to the same player while the agent still runs.
case("a_write_precedes_the_writes_of_a_service_told_afterwards", function()
	local client, server = net.pair()
	local room = skynet.newservice "socket_worker"
	for _ = 1, 5 do
		socket.write(server, "A")
		skynet.send(room, "lua", "write", server, "B")
		local finish = skynet.hpc() + 20000000
		repeat until skynet.hpc() >= finish
		case.equal(socket.read(client, 2), "AB")
	end
end)

-- The callback gets the unsent KiB when they reach 1 MiB and at each doubling, then 0 once all is sent.
case("warning_reports_a_backlog_and_its_end_and_nothing_is_lost", function()
	local client, server = net.unstarted_pair()
	local warnings, block, blocks = inbox(), net.pattern(256 << 10), 0
	socket.warning(client, warnings.put)
	while warnings.count() == 0 and blocks < 256 do
		socket.write(client, block)
		blocks = blocks + 1
		skynet.sleep(1)
	end
	local id, kib = warnings.take()
	case.equal({ id, kib >= 1024 and kib <= blocks * 256 }, { client, true })
	socket.start(server)
	for _ = 1, blocks do assert(socket.read(server, #block) == block, "the bytes differ") end
	repeat id, kib = warnings.take() until kib == 0
	case.equal(id, client)
end)

case("a_write_goes_ahead_of_the_lwrites_in_a_backlog", function()
	local client, server = net.unstarted_pair()
	local size = 0
	repeat
		socket.write(client, ("x"):rep(1 << 20))
		size = size + (1 << 20)
	until net.netstat(client).wbuffer > 4 << 20
	socket.lwrite(client, "low")
	socket.write(client, "high")
	socket.close(client)
	socket.start(server)
	socket.read(server, size)
	case.equal(socket.readall(server), "highlow")
end)

case("a_peer_that_never_reads_is_dropped_past_the_unsent_limit", function()
	local client = net.unstarted_pair()
	local writes = 0
	while writes < 100 and socket.write(client, ("x"):rep(1 << 20)) do writes = writes + 1 end
	assert(writes >= 16 and writes < 100, writes)
	case.equal(socket.read(client), false)
end)

case("a_list_with_something_other_than_text_is_refused", function()
	local client = net.pair()
	assert(case.fails(socket.write, client, { "a", {} }):find "item 2")
	case.fails(socket.write, client, nil)
end)

case.run()
