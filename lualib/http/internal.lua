-- The client's side of an exchange, and the pieces of parsing that games' own HTTP and WebSocket code calls.
local Reader = require "skyloom.internal.skynet.http.reader"
local syntax = require "skyloom.internal.skynet.http.syntax"

local MAX_RESPONSE_HEAD = 64 * 1024
local MAX_RESPONSE_BODY = 256 * 1024 * 1024

local internal = { parseheader = syntax.parse_headers }

---@class http.Interface
---@field read fun(size?: integer): string
---@field write fun(bytes: string)

---Appends the lines up to the empty one.
---@param read fun(size?: integer): string
---@param lines string[]
---@param held string bytes that come first
---@return string? rest what was read past them; nil if they are too long
function internal.recvheader(read, lines, held)
	local reader = Reader.new(read, held)
	return syntax.read_lines(reader, syntax.MAX_HEAD, lines) and reader:rest()
end

---@param read fun(size?: integer): string
---@param limit? integer
---@param headers http.Headers
---@param held string
---@return string? body, http.Headers headers
function internal.recvchunkedbody(read, limit, headers, held)
	return syntax.read_chunks(Reader.new(read, held), limit or MAX_RESPONSE_BODY, headers), headers
end

---@param method string
---@param host string
---@param url string
---@param headers? table<string, any>
---@param content? string
---@return string
local function request_head(method, host, url, headers, content)
	local lines = { ("%s %s HTTP/1.1\r\n"):format(syntax.checked("method", method), syntax.checked("URL", url, "^%C+$")) }
	local defaults = { host = host, ["content-length"] = #(content or "") }
	for name in pairs(headers or {}) do
		name = tostring(name):lower()
		defaults[name == "transfer-encoding" and "content-length" or name] = nil
	end
	syntax.write_headers(lines, defaults)
	syntax.write_headers(lines, headers)
	return table.concat(lines) .. "\r\n"
end

---Sends a request, and reads the head of its response.
---@param interface http.Interface
---@param method string
---@param host string
---@param url string
---@param received? http.Headers gets the response's headers
---@param headers? table<string, any>
---@param content? string
---@return integer status, string rest, http.Headers headers
function internal.request(interface, method, host, url, received, headers, content)
	interface.write(request_head(method, host, url, headers, content) .. (content or ""))
	local reader, remaining = Reader.new(interface.read), MAX_RESPONSE_HEAD
	while true do
		local lines = syntax.read_lines(reader, remaining, {})
			or error(("the response's headers are longer than %d bytes"):format(MAX_RESPONSE_HEAD), 0)
		local status = math.tointeger((lines[1] or ""):match "^HTTP/[%d.]+%s+(%d%d%d)")
		local parsed = syntax.parse_headers(lines, 2, {})
		if not (status and parsed) then error("the response is not HTTP", 0) end
		-- An interim response, such as "100 Continue", comes before the real one.
		if status >= 200 or status == 101 then
			for name, value in pairs(received and parsed or {}) do received[name] = value end
			return status, reader:rest(), parsed
		end
		remaining = remaining - #table.concat(lines)
	end
end

---Returns an iterator over the body's pieces, which returns "" at the end.
---@param interface http.Interface
---@param status integer
---@param rest string
---@param headers http.Headers
---@return fun(): string
local function body_pieces(interface, status, rest, headers)
	local reader = Reader.new(interface.read, rest)
	local framing = (status < 200 or status == 204 or status == 304) and 0 or syntax.framing(headers)
	if framing == "chunked" then
		return function()
			return syntax.read_chunk(reader, MAX_RESPONSE_BODY, headers) or error("the response has a damaged chunk", 0)
		end
	elseif type(framing) == "string" then
		error(("the response has a body of %s"):format(framing), 0)
	end
	return function()
		if framing then
			local piece = framing > 0 and reader:some(framing) or ""
			framing = framing - #piece
			return piece
		end
		local has_read, piece = pcall(reader.some, reader, math.maxinteger)
		if has_read then return piece end
		-- Required late, because a service that has its own "socket" protocol cannot load it.
		local socket_error = require("http.sockethelper").socket_error
		if piece ~= socket_error or socket_error.cut then error(piece, 0) end
		return ""
	end
end

---Reads the body that follows `internal.request`.
---@param interface http.Interface
---@param status integer
---@param rest string
---@param headers http.Headers
---@return string
function internal.response(interface, status, rest, headers)
	return syntax.join(MAX_RESPONSE_BODY, body_pieces(interface, status, rest, headers))
		or error(("the response's body is longer than %d bytes: use request_stream"):format(MAX_RESPONSE_BODY), 0)
end

---A response whose body is read piece by piece, as in `for piece in stream do`.
---@class http.Stream
---@field status integer
---@field header http.Headers
---@field connected? boolean true while more may come, false after a failure
---@field timeout? number from `httpc`: the hundredths of a second that it waits for more of the body
---@field _onclose? fun(stream: http.Stream)
---@field package next_piece fun(): string
---@field package has_started? boolean
local Stream = {}
Stream.__index = Stream

function Stream:close()
	local on_close = self._onclose
	self._onclose = nil
	if self.connected then self.connected = nil end
	if on_close then on_close(self) end
end

---@return string? piece nil after the end; an empty body is one empty piece
---@return http.Stream
function Stream:padding()
	if not self.connected then return nil, self end
	local has_read, piece = pcall(self.next_piece)
	if not has_read or piece == "" then self:close() end
	if not has_read then
		self.connected = false
		error(piece, 0)
	end
	local is_first = not self.has_started
	self.has_started = true
	return (piece ~= "" or is_first) and piece or nil, self
end

Stream.__close, Stream.__call = Stream.close, Stream.padding

---@param interface http.Interface
---@param status integer
---@param rest string
---@param headers http.Headers
---@return http.Stream
function internal.response_stream(interface, status, rest, headers)
	local next_piece = body_pieces(interface, status, rest, headers)
	return setmetatable({ status = status, header = headers, connected = true, next_piece = next_piece }, Stream)
end

return internal
