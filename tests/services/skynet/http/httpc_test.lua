-- http.httpc against canned answers.
local case = require "case"
local httpc = require "http.httpc"
local httpd = require "http.httpd"
local inbox = require "inbox"
local net = require "net"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"
local url = require "http.url"

-- Returns "host:port" of a server that sends the pieces and closes (or, given none, stays silent), and its requests.
local function serve(...)
	local requests, pieces = inbox(), { ... }
	local port = net.listen(function(id)
		socket.start(id)
		requests.put(select(2, httpd.read_request(sockethelper.readfunc(id))))
		if #pieces == 0 then return end
		net.trickle(id, table.unpack(pieces))
		socket.close(id)
	end)
	return net.HOST .. ":" .. port, requests
end

case("get_returns_the_status_and_body_and_fills_in_the_headers", function()
	local host, requests = serve("HTTP/1.1 404 Not Found\r\nX-Why: Moved\r\nContent-Length: 4\r\n\r\nno", "pe")
	local headers = {}
	case.equal({ httpc.get("http://" .. host, "/rank?top=3", headers, { ["X-Token"] = "t" }) }, { 404, "nope" })
	case.equal(headers, { ["x-why"] = "Moved", ["content-length"] = "4" })
	local path, method, sent = requests.take()
	case.equal({ path, method, sent["x-token"], sent.host }, { "/rank?top=3", "GET", "t", host })
end)

case("post_sends_an_escaped_form", function()
	local host, requests = serve "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
	case.equal({ httpc.post(host, "/pay", { item = "a&b =c", count = 2 }) }, { 200, "ok" })
	local _, method, sent, body = requests.take()
	case.equal({ method, sent["content-type"] }, { "POST", "application/x-www-form-urlencoded" })
	case.equal(url.parse_query(body), { item = "a&b =c", count = "2" })
end)

case("a_body_may_be_chunked_or_run_to_the_end_of_the_stream", function()
	local chunked = serve("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n", "1\r\nc\r\n0\r\n\r\n")
	case.equal({ httpc.request("PUT", chunked, "/", nil, nil, "{}") }, { 200, "abc" })
	case.equal({ httpc.get(serve("HTTP/1.0 200 OK\r\n\r\nto the", " end"), "/") }, { 200, "to the end" })
end)

case("a_silent_server_raises_after_httpc_timeout", function()
	local host, requests = serve()
	httpc.timeout = 100 -- hundredths of a second
	case.fails(httpc.get, host, "/slow")
	httpc.timeout = nil
	case.equal(requests.take(), "/slow")
end)

case("head_gives_the_status_and_reads_no_body", function()
	local host, requests = serve "HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\n"
	local headers = {}
	case.equal({ httpc.head(host, "/", headers) }, { 200 })
	case.equal({ headers["content-length"], (select(2, requests.take())) }, { "50", "HEAD" })
end)

case("a_stream_gives_the_body_piece_by_piece_in_each_framing", function()
	for _, pieces in ipairs {
		{ "HTTP/1.1 200 OK\r\nX: y\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n", "2\r\ncd\r\n0\r\n\r\n" },
		{ "HTTP/1.1 200 OK\r\nX: y\r\nContent-Length: 4\r\n\r\nab", "cd" },
		{ "HTTP/1.1 200 OK\r\nX: y\r\n\r\nab", "cd" },
	} do
		local stream <close> = httpc.request_stream("GET", serve(table.unpack(pieces)), "/")
		local body = ""
		for piece in stream do body = body .. piece end
		case.equal({ stream.status, stream.header.x, body, stream.connected }, { 200, "y", "abcd" })
	end
end)

case("a_refused_connection_a_cut_body_and_what_is_not_http_raise", function()
	case.fails(httpc.get, net.HOST .. ":" .. require("skynet").getenv "port", "/")
	case.fails(httpc.get, serve "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut", "/")
	case.fails(httpc.get, serve "SSH-2.0\r\n\r\n", "/")
	case.fails(httpc.get, serve("HTTP/1.1 200 OK\r\n" .. ("X: y\r\n"):rep(20000)), "/")
end)

case("a_large_body_arrives_whole_both_ways", function()
	local body = net.pattern(5000000)
	local host, requests = serve(("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n"):format(#body) .. body)
	assert(select(2, httpc.request("PUT", host, "/", nil, nil, body)) == body)
	assert(select(4, requests.take()) == body)
end)

case("an_interim_response_is_passed_over", function()
	local host = serve("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200\r\nContent-Length: 2\r\n\r\n", "ok")
	case.equal({ httpc.get(host, "/") }, { 200, "ok" })
end)

case("the_callers_headers_replace_ours_and_are_not_changed", function()
	local host, requests = serve "HTTP/1.1 204 No Content\r\n\r\n"
	local headers = { host = "shop", ["Content-Length"] = 2 }
	httpc.request("POST", host, "/", nil, headers, "{}")
	case.equal(select(3, requests.take()), { host = "shop", ["content-length"] = "2" })
	case.equal(headers, { host = "shop", ["Content-Length"] = 2 })
end)

case("no_argument_can_add_lines_to_a_request", function()
	local host = serve "HTTP/1.1 204 No Content\r\n\r\n"
	assert(case.fails(httpc.get, host, "/ HTTP/1.1\r\nX: y"):find "URL")
	assert(case.fails(httpc.get, host, "/", nil, { X = "a\r\nY: b" }):find "header value")
	assert(case.fails(httpc.request, "GET /x\r\n", host, "/"):find "method")
	assert(case.fails(httpc.get, host .. "\r\nX: y", "/"):find "no server")
end)

case("a_body_that_the_timeout_cuts_short_is_not_taken_for_whole", function()
	local port = net.listen(function(id) socket.write(socket.start(id), "HTTP/1.0 200 OK\r\n\r\nhalf") end)
	httpc.timeout = 20
	local reason = case.fails(httpc.get, net.HOST .. ":" .. port, "/")
	httpc.timeout = nil
	assert(reason:find "timed out", reason)
end)

case("a_form_keeps_a_floats_digits_and_refuses_a_table", function()
	local host, requests = serve "HTTP/1.1 204 No Content\r\n\r\n"
	httpc.post(host, "/", { at = 1700000000.123456 })
	case.equal(url.parse_query((select(4, requests.take()))), { at = "1700000000.123456" })
	assert(case.fails(httpc.post, host, "/", { items = {} }):find "cannot hold a table")
end)

case("a_stream_for_head_has_no_body", function()
	local stream <close> = httpc.request_stream("HEAD", serve "HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\n", "/")
	case.equal({ stream.header["content-length"], (stream:padding()) }, { "50", "" })
end)

case.run()
