-- http.sockethelper.
local case = require "case"
local net = require "net"
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"

case("a_reader_gives_the_bytes_ahead_first_and_only_once", function()
	local client, server = net.pair()
	local read = sockethelper.readfunc(server, "abc")
	sockethelper.writefunc(client) "defg"
	case.equal({ read(2), read(3), read(1), read() }, { "ab", "cde", "f", "g" })
	case.equal(sockethelper.readfunc(server, "all")(), "all")
end)

case("a_failed_read_or_write_raises_the_one_socket_error", function()
	local client, server = net.pair()
	socket.close(client)
	assert(select(2, pcall(sockethelper.readfunc(server), 1)) == sockethelper.socket_error)
	assert(select(2, pcall(sockethelper.writefunc(client), "late")) == sockethelper.socket_error)
	assert(tostring(sockethelper.socket_error):find "closed to writes")
end)

case("connect_gives_an_id_or_raises_with_the_cause", function()
	local port = net.listen(function() end)
	for _, timeout in ipairs { false, 3000 } do
		case.equal(socket.disconnected(sockethelper.connect(net.HOST, port, timeout or nil)), false)
		local failure = case.fails(sockethelper.connect, net.HOST, skynet.getenv "port", timeout or nil)
		assert(failure:find "refused", failure)
	end
end)

case.run()
