-- Game code that the gateway calls: HTTP routes and checks of identities. Each runs in the service that gave it.
local skynet = require "skynet"
local logger = require "skyloom.internal.api.logger"
local protocol = require "skyloom.internal.gateway.hook_protocol"
local refusal = require "skyloom.internal.kit.refusal"
local routes = require "skyloom.internal.gateway.http_routes"
local time = require "skyloom.internal.kit.time"
local limits = require("skyloom.internal.gateway.limits").values

local MAX_IDENTITY = 256

local hooks = {}

---@type table<string, integer> by method and path, the service
local route_owners = {}
---@type table<string, integer>
local providers = {}

---@param service integer
---@param key string
---@return boolean? ok, any ... as from `outcome.capture`; `ok` is nil if the hook took too long
local function call(service, key, ...)
	local token, answer = {}, nil
	skynet.fork(function(...)
		answer = table.pack(pcall(skynet.call, service, protocol.name, key, ...))
		skynet.wakeup(token)
	end, ...)
	time.sleep(limits.hook_timeout, token)
	if not answer then return nil, ("it took more than %g s (the limit hook_timeout)"):format(limits.hook_timeout) end
	if not answer[1] then return false, answer[2] end
	return table.unpack(answer, 2, answer.n)
end

---@param service integer
---@param method string
---@param path string
function hooks.add_route(service, method, path)
	route_owners[method .. " " .. path] = service
	routes.add(method, path)
end

---@param service integer
---@param provider string
function hooks.add_provider(service, provider)
	providers[provider] = service
end

---@param exchange integer
---@param method string
---@param path string
---@param target string
---@param body string
---@param address string
---@param fields string the headers, packed
function hooks.serve(exchange, method, path, target, body, address, fields)
	local route = method .. " " .. path
	local request = { method = method, path = path, target = target, body = body, address = address }
	local ok, first, content, packed_headers = call(route_owners[route], route, request, fields)
	if ok then return routes.respond(exchange, first, content, packed_headers) end
	logger.error(("the route %s failed: %s"):format(route, type(first) == "table" and first.code or first))
	local headers = skynet.packstring("Content-Type", "text/plain; charset=utf-8")
	routes.respond(exchange, ok == nil and 504 or 500, "The server failed to handle this request.\n", headers)
end

---@param provider string
---@param proof any
---@param address string
---@return string|false identity false if the proof is no good
---@return string? code for the client, in that case
---@return string? message
function hooks.identify(provider, proof, address)
	local service = providers[provider] or refusal.raise("bad_request", '"provider" is not one that this game knows')
	local ok, first = call(service, "identity " .. provider, proof, address)
	if not ok and type(first) == "table" then return false, first.code, first.message end
	if ok then
		if not first then return false, "bad_credentials", "the proof is not accepted" end
		local identity = math.type(first) == "integer" and tostring(first) or first
		local length = type(identity) == "string" and not identity:find "\0" and utf8.len(identity) or 0
		if length > 0 and length <= MAX_IDENTITY then return identity end
		first = ("it must give an integer, a string of 1 to %d characters, or nil"):format(MAX_IDENTITY)
	end
	logger.error(('the check of a "%s" identity failed: %s'):format(provider, first))
	return refusal.raise("unavailable", "the identity cannot be checked now")
end

return hooks
