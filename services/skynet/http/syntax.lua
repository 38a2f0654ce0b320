-- The parts that HTTP/1.1 requests and responses have in common.
-- Beast (net/http/codec.cpp) cannot parse for Skynet's API. It rejects input that the API accepts: bare LF, a status
-- with no reason, "Name : value", spaces in a target or after a chunk size. It also unfolds headers differently.
local fields = require "skyloom.internal.skynet.http.fields"

local MAX_CHUNK_LINE = 256
local TOKEN = "^[%w!#$%%&'*+.^_`|~-]+$"

local syntax = {
	-- Limits the request line and headers together, and also the trailers.
	MAX_HEAD = 16 * 1024,
}

---A header that comes more than once has a list of values.
---@alias http.Headers table<string, string|string[]>

---Reads lines up to an empty one, and appends them.
---@param reader skyloom.internal.Reader
---@param limit integer
---@param lines string[]
---@return string[]? lines nil if they are longer than `limit` together
function syntax.read_lines(reader, limit, lines)
	while true do
		local line = reader:line(limit)
		if not line or line == "" then return line and lines end
		lines[#lines + 1], limit = line, limit - #line - 2
	end
end

---Adds the headers in `lines`, from the one at `first` on, under their lower-case names.
---@param lines string[]
---@param first integer
---@param headers http.Headers
---@return http.Headers? headers nil if a line is no header
function syntax.parse_headers(lines, first, headers)
	local index = first
	while lines[index] do
		local name, value = lines[index]:match "^([^:%s]+)[ \t]*:%s*(.*)"
		if not name then return nil end
		index = index + 1
		while lines[index] and lines[index]:find "^[ \t]" do
			value, index = value .. lines[index]:gsub("^\t", ""), index + 1
		end
		fields.add(headers, name:lower(), value:match "^.*%S" or "")
	end
	return headers
end

---@param what string
---@param text any
---@param pattern? string what it must match; a token by default
---@return string text
function syntax.checked(what, text, pattern)
	text = tostring(text)
	if not text:find(pattern or TOKEN) then error(("%q cannot be sent as an HTTP %s"):format(text, what), 0) end
	return text
end

---Appends a line for each value. It raises on one that would break out of its line.
---@param lines string[]
---@param headers? table<string, any>
function syntax.write_headers(lines, headers)
	local list = fields.to_list(headers)
	for at = 1, #list, 2 do
		local text = syntax.checked("header value", list[at + 1], "^[^\r\n\0]*$")
		lines[#lines + 1] = ("%s: %s\r\n"):format(syntax.checked("header name", list[at]), text)
	end
end

---How the end of the body is known.
---@param headers http.Headers
---@return integer|"chunked"|"unknown coding"|"bad length"|nil framing a length; nil if the headers do not say
function syntax.framing(headers)
	local coding, lengths = headers["transfer-encoding"] or "identity", headers["content-length"]
	coding = type(coding) == "string" and coding:lower() or "several"
	if coding ~= "identity" then return coding == "chunked" and "chunked" or "unknown coding" end
	if not lengths then return nil end
	if type(lengths) == "string" then lengths = { lengths } end
	for _, length in ipairs(lengths) do
		if length ~= lengths[1] or not length:find "^%d+$" then return "bad length" end
	end
	return math.tointeger(tonumber(lengths[1])) or math.maxinteger
end

---Reads a chunk of a body. The last is empty, and its trailers go into `headers`.
---@param reader skyloom.internal.Reader
---@param limit integer
---@param headers http.Headers
---@return string? chunk nil if it is damaged, or longer than `limit`
function syntax.read_chunk(reader, limit, headers)
	local digits, rest = (reader:line(MAX_CHUNK_LINE) or ""):match "^(%x+)[ \t]*(;?.?)"
	local size = digits and #digits:match "^0*(.*)" < 16 and (rest == "" or rest:find "^;") and tonumber(digits, 16)
	if not size or size > limit then return nil end
	if size == 0 then
		local trailers = syntax.read_lines(reader, syntax.MAX_HEAD, {})
		return trailers and syntax.parse_headers(trailers, 1, headers) and ""
	end
	local chunk = reader:bytes(size)
	return reader:line(1) == "" and chunk or nil
end

---Joins what `next_piece` returns, up to an empty piece. Small pieces are merged early, to bound memory.
---@param limit integer
---@param next_piece fun(remaining: integer): string?
---@return string? whole nil if a piece is nil, or if they are longer than `limit`
function syntax.join(limit, next_piece)
	local stack = {}
	while true do
		local piece = next_piece(limit)
		if not piece or #piece > limit then return nil end
		if piece == "" then return table.concat(stack) end
		limit = limit - #piece
		while #stack > 0 and #stack[#stack] < 4096 and #stack[#stack] <= 2 * #piece do
			piece = table.remove(stack) .. piece
		end
		stack[#stack + 1] = piece
	end
end

---@param reader skyloom.internal.Reader
---@param limit integer
---@param headers http.Headers
---@return string? body nil if it is damaged, or longer than `limit`
function syntax.read_chunks(reader, limit, headers)
	return syntax.join(limit, function(remaining) return syntax.read_chunk(reader, remaining, headers) end)
end

return syntax
