-- http.httpd and http.url. httpd works on any read and write functions: read() gives some bytes, read(n) exactly n.
local case = require "case"
local httpd = require "http.httpd"
local net = require "net"
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"
local url = require "http.url"

local function read_request(limit, ...)
	local client, server = net.pair()
	skynet.fork(function(...)
		net.trickle(client, ...)
		socket.close(client)
	end, ...)
	return httpd.read_request(sockethelper.readfunc(server), limit)
end

local function response(...)
	local pieces = {}
	case.equal(httpd.write_response(function(piece) pieces[#pieces + 1] = piece end, ...), true)
	return table.concat(pieces)
end

case("a_request_gives_200_the_raw_url_the_method_and_lower_case_headers", function()
	case.equal(
		{ read_request(nil, "GET /a%20b?x=1 HTTP/1.1\r\nHost: game\r\nX-Tag: A\r", "\nx-tag:B\r\n\r", "\n") },
		{ 200, "/a%20b?x=1", "GET", { host = "game", ["x-tag"] = { "A", "B" } }, "" }
	)
end)

case("a_body_is_read_by_length_or_by_chunks", function()
	local head = "POST /pay HTTP/1.1\r\n"
	case.equal(select(5, read_request(7, head .. "Content-Length: 7\r\n\r\nab", "c\0", "efg")), "abc\0efg")
	local chunked = head .. "Transfer-Encoding: chunked\r\n\r\n"
	case.equal(select(5, read_request(99, chunked .. "3\r\nab", "c\r\na\r\n0123456789\r\n0\r\n\r\n")), "abc0123456789")
end)

case("a_body_over_the_limit_gives_413", function()
	local head = "POST / HTTP/1.1\r\n"
	case.equal(read_request(4, head .. "Content-Length: 5\r\n\r\n"), 413)
	case.equal(read_request(4, head .. "Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n2\r\nde\r\n0\r\n\r\n"), 413)
end)

case("a_peer_that_leaves_early_gives_nil_and_socket_error", function()
	local code, reason = read_request(nil, "GET / HT")
	assert(code == nil and reason == sockethelper.socket_error, tostring(reason))
end)

case("a_response_is_sized_for_a_string_and_chunked_for_a_function", function()
	case.equal(
		response(404, "gone", { ["Set-Cookie"] = { "a=1", "b=2" } }),
		"HTTP/1.1 404 Not Found\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\ncontent-length: 4\r\n\r\ngone"
	)
	local parts = { "ab", "", ("c"):rep(16) }
	case.equal(
		response(200, function() return table.remove(parts, 1) end),
		"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nab\r\n10\r\ncccccccccccccccc\r\n0\r\n\r\n"
	)
end)

case("url_decodes_the_path_and_query_and_lists_repeated_keys", function()
	case.equal({ url.parse "/a%20b+c?x=%31" }, { "/a b c", "x=%31" })
	case.equal({ url.parse "/plain" }, { "/plain", "" })
	case.equal(url.parse_query "name=A+%26+B&id=1&id=2&none=", { name = "A & B", id = { "1", "2" }, none = "" })
end)

-- Reads a request that arrives `step` bytes at a time.
local function parse(text, step, limit)
	local position = 1
	return httpd.read_request(function(size)
		local bytes = text:sub(position, position + (size or step or #text) - 1)
		position = position + #bytes
		return #bytes >= (size or 1) and bytes or error(sockethelper.socket_error)
	end, limit)
end

case("how_the_bytes_are_cut_makes_no_difference", function()
	local text = "PUT /x HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n2\r\nbc\r\n0\r\nX-Sum: 3\r\n\r\n"
	for step = 1, #text do
		case.equal({ parse(text, step) }, { 200, "/x", "PUT", { ["transfer-encoding"] = "chunked", ["x-sum"] = "3" }, "abc" })
	end
end)

case("a_request_that_cannot_be_served_gives_the_status_to_refuse_it_with", function()
	case.equal(parse "GET / HTTP/2.0\r\n\r\n", 505)
	case.equal(parse "GET / HTTP/1.1\r\nno colon\r\n\r\n", 400)
	case.equal(parse "GET / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n", 501)
	case.equal(parse("GET / HTTP/1.1\r\n" .. ("X: y\r\n"):rep(9000), 100), 413)
	case.equal(parse("GET /" .. ("x"):rep(90000), 100), 413)
	case.equal((parse "nonsense\r\n\r\n"), nil)
end)

case("a_second_or_malformed_host_is_refused", function()
	for _, host in ipairs { "a\r\nHost: a", "", "a b", "a/b", "me@a", "a:x", "[::1" } do
		case.equal(parse("GET / HTTP/1.1\r\nHost: " .. host .. "\r\n\r\n"), 400)
	end
	for _, host in ipairs { "a.example", "a:80", "[::1]:80" } do
		case.equal((parse("GET / HTTP/1.1\r\nHost: " .. host .. "\r\n\r\n")), 200)
	end
end)

case("an_absolute_target_gives_its_path_and_replaces_the_host", function()
	case.equal({ parse "GET http://a:81/x?y HTTP/1.1\r\nHost: b\r\n\r\n" }, { 200, "/x?y", "GET", { host = "a:81" }, "" })
	case.equal((select(2, parse "GET HTTPS://a?y HTTP/1.0\r\n\r\n")), "/?y")
	case.equal(parse "GET http://me@a/ HTTP/1.0\r\n\r\n", 400)
end)

case("lengths_that_are_unclear_or_huge_are_refused", function()
	for _, length in ipairs { "-1", "0x10", "1e3", "", "3\r\nContent-Length: 4" } do
		case.equal(parse("POST / HTTP/1.1\r\nContent-Length: " .. length .. "\r\n\r\nabcd"), 400)
	end
	case.equal(parse("POST / HTTP/1.1\r\nContent-Length: " .. ("9"):rep(30) .. "\r\n\r\n"), 413)
	case.equal(parse "POST / HTTP/1.1\r\nContent-Length: 70000000\r\n\r\n", 413)
	for _, size in ipairs { "-1", "ffffffffffffffff", "10000000000000001", "1 x", ("0"):rep(999) } do
		case.equal(parse("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" .. size .. "\r\na\r\n0\r\n\r\n"), 413)
	end
end)

case("chunks_may_have_extensions_and_be_many", function()
	local text = "POST / HTTP/1.1\r\nTransfer-Encoding: Chunked\r\n\r\n" .. ("1;x=y\r\na\r\n2\r\nbc\r\n"):rep(20000)
	assert(select(5, parse(text .. "0\r\n\r\n", 1000)) == ("abc"):rep(20000))
end)

case("a_header_cannot_add_lines_to_a_response", function()
	for _, headers in ipairs { { Location = "/\r\nSet-Cookie: a=1" }, { X = { "a", "b\n" } }, { ["X: y\r\nZ"] = 1 } } do
		local written = false
		case.equal((httpd.write_response(function() written = true end, 302, "", headers)), false)
		case.equal(written, false)
	end
end)

case("url_keeps_a_stray_percent_sign_and_skips_parts_with_no_value", function()
	case.equal(url.parse_query "rate=5%&flag&a=%zz%41&&b=x=y", { rate = "5%", a = "%zzA", b = "x=y" })
end)

case("internal_parses_a_head_for_a_games_own_code", function()
	local internal, lines = require "http.internal", {}
	case.equal(internal.recvheader(function() return "b\r\n\tc\r\n\r\nrest" end, lines, "GET /\r\nA: "), "rest")
	case.equal(internal.parseheader(lines, 2, {}), { a = "bc" })
	case.equal(internal.recvchunkedbody(error, 9, {}, "2\r\nab\r\n0\r\n\r\n"), "ab")
end)

case.run()
