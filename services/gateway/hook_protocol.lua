-- How the gateway calls a game's routes and identity checks. They have a protocol of their own, which leaves "lua" to
-- the service that they are in.
local skynet = require "skynet"
local outcome = require "skyloom.internal.kit.outcome"
local url = require "http.url"
local fields = require "skyloom.internal.skynet.http.fields"
local json = require "skyloom.json"

-- A route that passes on another server's headers has these too. The gateway writes its own.
local FRAMING_HEADERS = { ["content-length"] = true, ["transfer-encoding"] = true, connection = true }

local hooks = { name = "skyloom.hook" }

---@type table<string, function> by a route's method and path, or by "identity" and a provider
hooks.handlers = {}

---This takes as long as a client likes to make it, so it is done here and not where logins wait.
---@param request skyloom.HttpRequest with no query or headers yet
---@param packed_headers string a list of names and values in turn
---@return skyloom.HttpRequest
local function complete(request, packed_headers)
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
	if key:find "^identity " then return (hooks.handlers[key](...)) end
	return make_response(hooks.handlers[key](complete(...)))
end

skynet.register_protocol {
	name = hooks.name,
	id = 250,
	pack = skynet.pack,
	unpack = skynet.unpack,
	dispatch = function(_, _, ...) skynet.retpack(outcome.capture(run, ...)) end,
}

return hooks
