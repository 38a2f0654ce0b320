-- Reads a request and writes a response, through any pair of read and write functions.
local Reader = require "skyloom.internal.skynet.http.reader"
local syntax = require "skyloom.internal.skynet.http.syntax"

local DEFAULT_BODY_LIMIT = 64 * 1024 * 1024

local REASONS = {}
for code, reason in
	([[
	100 Continue; 101 Switching Protocols;
	200 OK; 201 Created; 202 Accepted; 203 Non-Authoritative Information; 204 No Content; 205 Reset Content;
	206 Partial Content;
	300 Multiple Choices; 301 Moved Permanently; 302 Found; 303 See Other; 304 Not Modified; 305 Use Proxy;
	307 Temporary Redirect; 308 Permanent Redirect;
	400 Bad Request; 401 Unauthorized; 402 Payment Required; 403 Forbidden; 404 Not Found; 405 Method Not Allowed;
	406 Not Acceptable; 407 Proxy Authentication Required; 408 Request Time-out; 409 Conflict; 410 Gone;
	411 Length Required; 412 Precondition Failed; 413 Request Entity Too Large; 414 Request-URI Too Large;
	415 Unsupported Media Type; 416 Requested range not satisfiable; 417 Expectation Failed; 422 Unprocessable Content;
	426 Upgrade Required; 429 Too Many Requests;
	500 Internal Server Error; 501 Not Implemented; 502 Bad Gateway; 503 Service Unavailable; 504 Gateway Time-out;
	505 HTTP Version not supported;
]]):gmatch "(%d+) ([^;]+)"
do
	REASONS[tonumber(code)] = reason
end

local httpd = {}

---@param text string|string[]
---@return boolean is_authority whether it is one name, or an IPv6 address in brackets, and perhaps a port
local function is_authority(text)
	if type(text) ~= "string" then return false end
	local port = text:match "^%[[%x:.]+%](.*)" or text:match "^[%w._~%%!$&'()*+,;=-]+(.*)"
	return port == "" or port ~= nil and port:find "^:%d*$" ~= nil
end

---An absolute target is reduced to its path, and its authority replaces the Host (RFC 9112, section 3.2).
---@param target string
---@param headers http.Headers
---@return string? target nil if it or the Host is malformed
local function resolve_target(target, headers)
	if headers.host and not is_authority(headers.host) then return nil end
	local authority, rest = target:match "^[Hh][Tt][Tt][Pp][Ss]?://([^/?]*)(.*)"
	if not authority then return target end
	headers.host = authority
	return is_authority(authority) and (rest:find "^/" and rest or "/" .. rest) or nil
end

---@param reader skyloom.internal.Reader
---@param limit integer
---@return integer status, string? url, string? method, http.Headers? headers, string? body
local function read_request(reader, limit)
	local lines = syntax.read_lines(reader, syntax.MAX_HEAD, {})
	if not lines then return 413 end
	local method, rest = (lines[1] or ""):match "^(%a+)%s+(.*)"
	local url, version = (rest or ""):match "^(.*%S)%s+HTTP/([%d.]+)$"
	if not url then error("the first line is no HTTP request", 0) end
	if version ~= "1.1" and version ~= "1.0" then return 505 end
	local headers = syntax.parse_headers(lines, 2, {})
	local framing = headers and syntax.framing(headers)
	if not headers or framing == "bad length" then return 400 end
	local target = resolve_target(url, headers)
	if not target then return 400 end
	if framing == "unknown coding" then return 501 end

	local body
	if framing == "chunked" then
		body = syntax.read_chunks(reader, limit, headers)
	elseif not framing then
		body = reader:rest()
	elseif framing <= limit then
		body = reader:bytes(framing --[[@as integer]])
	end
	if not body then return 413 end
	return 200, target, method, headers, body
end

---The status is 200, or the one with which to refuse the request. If reading fails it is nil, and the error follows.
---@param read fun(size?: integer): string
---@param body_limit? integer 64 MiB, if left out
---@return integer? status, any url, string? method, http.Headers? headers, string? body
function httpd.read_request(read, body_limit)
	local finished, status, url, method, headers, body =
		pcall(read_request, Reader.new(read), body_limit or DEFAULT_BODY_LIMIT)
	if not finished then return nil, status end
	return status, url, method, headers, body
end

---@param write fun(bytes: string)
---@param status integer
---@param body? string|fun(): string?
---@param headers? table<string, any>
local function write_response(write, status, body, headers)
	local lines = { ("HTTP/1.1 %03d %s\r\n"):format(status, REASONS[status] or "") }
	syntax.write_headers(lines, headers)
	local head = table.concat(lines)
	if body == nil then
		write(head .. "\r\n")
	elseif type(body) == "string" then
		write(("%scontent-length: %d\r\n\r\n"):format(head, #body) .. body)
	elseif type(body) == "function" then
		write(head .. "transfer-encoding: chunked\r\n\r\n")
		for piece in function() return body() or nil end do
			if piece ~= "" then write(("%x\r\n"):format(#piece) .. piece .. "\r\n") end
		end
		write "0\r\n\r\n"
	else
		error(("a response's body is a string or a function, not a %s"):format(type(body)), 0)
	end
end

---If a header has a line break in it, nothing is written.
---@param write fun(bytes: string)
---@param status integer
---@param body? string|fun(): string? a function returns it piece by piece, and then nil
---@param headers? table<string, any> a list of values makes a line for each
---@return boolean written, any failure
function httpd.write_response(write, status, body, headers)
	return pcall(write_response, write, status, body, headers)
end

return httpd
