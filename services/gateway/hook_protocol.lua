-- How the gateway calls a game's routes and identity checks. A protocol of their own leaves "lua" free for the
-- service that they run in.
local skynet = require "skynet"
local fields = require "skyloom.internal.skynet.http.fields"
local json = require "skyloom.json"
local outcome = require "skyloom.internal.kit.outcome"
local url = require "http.url"

-- Dropped from a route's response, as when it relays another server's. The gateway writes its own.
local FRAMING_HEADERS = { ["content-length"] = true, ["transfer-encoding"] = true, connection = true }

local protocol = { name = "skyloom.hook" }

---@type table<string, function> by a route's method and path, or by "identity" and a provider
protocol.handlers = {}

---A client can make this slow, so it runs here and not in the gateway service, where logins wait.
---@param request skyloom.HttpRequest with no query or headers yet
---@param packed_headers string a list of names and values in turn
---@return skyloom.HttpRequest
local function parse(request, packed_headers)
	local headers = {}
	for name, value in pairs(fields.from_list(skynet.unpack(packed_headers))) do
		headers[name] = type(value) == "table" and table.concat(value, ", ") or value
	end
	request.headers, request.query = headers, url.parse_query(request.target:sub(#request.path + 2))
	return request
end

---@param status any
---@param body any
---@param headers any
---@return integer status, string body, string packed_headers
local function make_response(status, body, headers)
	if math.type(status) ~= "integer" or status < 200 or status > 599 then
		error(("a route returns a status from 200 to 599 first, not %s"):format(status), 0)
	end
	local content_type = "text/plain; charset=utf-8"
	if body ~= nil and type(body) ~= "string" then body, content_type = json.encode(body), "application/json" end
	local others = {}
	for name, value in pairs(headers or {}) do
		if name:lower() == "content-type" then
			content_type = tostring(value)
		elseif not FRAMING_HEADERS[name:lower()] then
			others[name] = value
		end
	end
	return status, body or "", skynet.packstring("Content-Type", content_type, table.unpack(fields.to_list(others)))
end

---@param key string
---@return any ...
local function run(key, ...)
	if key:find "^identity " then return (protocol.handlers[key](...)) end
	return make_response(protocol.handlers[key](parse(...)))
end

skynet.register_protocol {
	name = protocol.name,
	id = 250,
	pack = skynet.pack,
	unpack = skynet.unpack,
	dispatch = function(_, _, ...) skynet.retpack(outcome.capture(run, ...)) end,
}

return protocol
