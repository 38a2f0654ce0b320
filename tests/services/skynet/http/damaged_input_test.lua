-- The parsers in Lua that read what a peer sends, on seeded random input.
local case = require "case"
local damage = require "damage"
local httpd = require "http.httpd"
local internal = require "http.internal"
local sockethelper = require "http.sockethelper"
local url = require "http.url"

local MARKS = { "\r", "\n", "\r\n", "\t", " ", ":", ";", "0", "f", "-", "%", "\0", "\255", ("9"):rep(20) }
local BODIES = {
	"Content-Length: 3\r\nA: b\r\n c\r\nA: d\r\n\r\none",
	"Transfer-Encoding: chunked\r\n\r\n2;x=y\r\ntw\r\n1\r\no\r\n0\r\nB: c\r\n\r\n",
}

local function reader(text, step)
	local position = 1
	return function(size)
		local bytes = text:sub(position, position + (size or step) - 1)
		position = position + #bytes
		return #bytes >= (size or 1) and bytes or error(sockethelper.socket_error)
	end
end

-- An error that Lua raised by itself starts with its place.
local function expect_own_error(failure, input)
	assert(failure == sockethelper.socket_error or not failure:find "^%S+:%d+:", ("%s, on %q"):format(failure, input))
end

local function escape(text)
	return (text:gsub(".", function(letter)
		if letter == " " and math.random(2) == 1 then return "+" end
		if not letter:find "[%%+&=?]" and math.random(2) == 1 then return letter end
		return (math.random(2) == 1 and "%%%02x" or "%%%02X"):format(letter:byte())
	end))
end

case("any_path_and_query_come_back_however_they_are_escaped", function()
	math.randomseed(1)
	local letters = { "%", "+", "&", "=", "?", " ", "2", "5", "b", "/", "\0", "\255" }
	for _ = 1, 2000 do
		local path, name, one, two = damage.noise(8, letters), damage.noise(3, letters), damage.noise(8), damage.noise(8)
		local query = escape(name) .. "=" .. escape(one) .. "&" .. escape(name) .. "=" .. escape(two)
		case.equal({ url.parse(escape(path) .. "?" .. query) }, { path, query })
		case.equal(url.parse_query(query), { [name] = { one, two } })
	end
end)

case("only_a_whole_escape_is_decoded_and_only_once", function()
	math.randomseed(2)
	local decoded = { ["%25"] = "%", ["%2B"] = "+", ["+"] = " ", ["%z"] = "%z", ["%4g"] = "%4g", ["41"] = "41" }
	local pieces = { "%25", "%2B", "+", "%z", "%4g", "41" }
	for _ = 1, 2000 do
		local sent, meant = "", ""
		for _ = 1, 6 do
			local piece = pieces[math.random(#pieces)]
			sent, meant = sent .. piece, meant .. decoded[piece]
		end
		case.equal(url.parse_query("a=" .. sent .. "%"), { a = meant .. "%" })
	end
end)

case("a_damaged_request_is_read_the_same_however_it_is_cut", function()
	math.randomseed(3)
	local statuses = {}
	for round = 1, 3000 do
		local text = damage.done_to("POST /a?b HTTP/1.1\r\n" .. BODIES[round % 2 + 1], MARKS)
		local whole = { httpd.read_request(reader(text, #text), 100) }
		local cut = { httpd.read_request(reader(text, math.random(9)), 100) }
		if not whole[1] then expect_own_error(whole[2], text) end
		-- With no length, the body is what came with the head.
		if whole[4] and not whole[4]["content-length"] and not whole[4]["transfer-encoding"] then cut[5] = whole[5] end
		case.equal(cut, whole)
		statuses[whole[1] or "raised"] = true
	end
	case.equal(statuses, { [200] = true, [400] = true, [413] = true, [501] = true, [505] = true, raised = true })
end)

case("a_damaged_response_is_read_the_same_however_it_is_cut", function()
	math.randomseed(4)
	local function fetch(text, step)
		local interface = { read = reader(text, step), write = function() end }
		local status, rest, headers = internal.request(interface, "GET", "host", "/")
		return status, internal.response(interface, status, rest, headers), headers
	end
	local outcomes = {}
	for round = 1, 3000 do
		local text = damage.done_to("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n" .. BODIES[round % 2 + 1], MARKS)
		local whole = { pcall(fetch, text, #text) }
		if not whole[1] then expect_own_error(whole[2], text) end
		case.equal({ pcall(fetch, text, math.random(9)) }, whole)
		outcomes[whole[1]] = true
	end
	case.equal(outcomes, { [true] = true, [false] = true })
end)

case.run()
