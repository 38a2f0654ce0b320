-- Which subprotocol `http.websocket` agrees to, as a server and as a client.
local case = require "case"
local crypt = require "skynet.crypt"
local httpd = require "http.httpd"
local net = require "net"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"
local websocket = require "http.websocket"

local REQUEST = "GET / HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
	.. "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: %s\r\n\r\n"

local function chosen(offered, spoken, reads_first)
	local client = net.dial((net.listen(function(id)
		local options = { subprotocols = spoken }
		if reads_first then
			local _, url, method, header = httpd.read_request(sockethelper.readfunc(socket.start(id)))
			options.upgrade = { url = url, method = method, header = header }
		end
		websocket.accept(id, {}, "ws", nil, options)
	end)))
	socket.write(client, REQUEST:format(offered))
	local head = socket.readline(client, "\r\n\r\n")
	assert(head:find "^HTTP/1.1 101", head)
	return head:match "Sec%-WebSocket%-Protocol: (%S+)"
end

case("a_server_agrees_only_to_one_that_it_speaks", function()
	for _, reads_first in ipairs { false, true } do
		case.equal(chosen("mqtt", nil, reads_first), nil)
		case.equal(chosen("mqtt, chat", nil, reads_first), "chat")
		case.equal(chosen("v1, chat, v2", { "v3", "v2", "v1" }, reads_first), "v2")
		case.equal(chosen("chat, V1", { "v1" }, reads_first), nil)
	end
end)

case("a_client_refuses_one_that_it_did_not_offer", function()
	local url = "ws://127.0.0.1:" .. net.listen(function(id)
		local key = select(4, httpd.read_request(sockethelper.readfunc(socket.start(id))))["sec-websocket-key"]
		httpd.write_response(sockethelper.writefunc(id), 101, nil, {
			Upgrade = "websocket",
			Connection = "Upgrade",
			["Sec-WebSocket-Accept"] = crypt.base64encode(crypt.sha1(key .. "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")),
			["Sec-WebSocket-Protocol"] = "v2",
		})
	end)
	websocket.close(websocket.connect(url, { ["Sec-WebSocket-Protocol"] = "v1, v2" }))
	assert(case.fails(websocket.connect, url):find "not offered")
end)

case.run()
