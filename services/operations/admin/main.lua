-- The service skyloom.admin: the dashboard, /metrics, /healthz and /readyz. It starts before the game does.
local skynet = require "skynet"
local json = require "skyloom.json"
local logger = require "skyloom.internal.api.logger"
local node_state = require "skyloom.internal.api.node_state"
local admin_port = require "skyloom.internal.operations.admin.admin_port"
local routes = require "skyloom.internal.operations.admin.routes"
local access = require "skyloom.internal.operations.admin.access"
local commands = require "skyloom.internal.operations.admin.commands"
local stats = require "skyloom.internal.operations.admin.stats"
local history = require "skyloom.internal.operations.admin.history"
local prometheus = require "skyloom.internal.operations.admin.prometheus"
local service = require "skyloom.service"
local text = require "skyloom.internal.operations.admin.text"

local PLAIN = "text/plain; charset=utf-8"

---@alias skyloom.admin.Handler fun(request: skyloom.admin.Request): integer, string, string? status, body and its type

---@type table<string, skyloom.admin.Handler>
local handlers = {}

handlers["/healthz"] = function()
	local reason = admin_port.stuck_reason()
	if reason then return 503, ("stuck: %s\n"):format(reason) end
	return 200, "ok\n"
end

handlers["/readyz"] = function()
	local state = stats.state()
	return state == "ready" and 200 or 503, state .. "\n"
end

handlers["/metrics"] = function(request)
	local status, message = access.check(request)
	if status then return status, message .. "\n" end
	return 200, prometheus.write(stats.all()), "text/plain; version=0.0.4; charset=utf-8"
end

for name, command in pairs(commands) do
	handlers["/api/" .. name] = function(request)
		local status, message = access.check(request)
		if status then return status, message .. "\n" end
		-- A form on another site cannot send this type, and a script needs CORS permission, which is never given.
		if not (request.headers["content-type"] or ""):find "^application/json" then
			return 415, "The body must be application/json.\n"
		end
		local is_json, arguments = pcall(json.decode, request.body)
		if not is_json or type(arguments) ~= "table" then return 400, "The body must be a JSON object.\n" end
		local ok, result = pcall(command, arguments, request.address)
		local reply = ok and { result = result } or { error = logger.describe(result) }
		return 200, json.encode(text.escape_all(reply)), "application/json"
	end
end

---@param exchange integer
---@param status integer
---@param body string
---@param media_type? string
local function respond(exchange, status, body, media_type, ...)
	routes.respond(exchange, status, body, skynet.packstring(
		"Content-Type", media_type or PLAIN, "Cache-Control", "no-store", "X-Content-Type-Options", "nosniff", ...
	))
end

---@param exchange integer
---@param path string
---@param body string
---@param address string
---@param packed_headers string
local function serve(exchange, _, path, _, body, address, packed_headers)
	local headers, list = {}, skynet.unpack(packed_headers)
	for index = 1, #list, 2 do headers[list[index]] = list[index + 1] end
	local request = { headers = headers, body = body, address = address }
	local ok, status, reply, media_type = xpcall(handlers[path], logger.traceback, request)
	if not ok then
		logger.error(status)
		return respond(exchange, 500, "The node's log has the cause.\n")
	end
	if status == 401 then return respond(exchange, status, reply, PLAIN, "WWW-Authenticate", "Bearer") end
	respond(exchange, status, reply, media_type)
end

local function start()
	local address = access.read_address()
	if not address then return skynet.exit() end
	for path in pairs(handlers) do routes.add(path:find "^/api/" and "POST" or "GET", path) end
	local folder = debug.getinfo(1, "S").source:match "^@(.*)/" .. "/web"
	local ok, bound = pcall(admin_port.listen, address, folder)
	if not ok then error(bound .. ' (the config key "admin")', 0) end
	node_state.set_admin_open()
	history.start()
	skynet.error(("the dashboard is at http://%s/"):format(bound))
end

service.start { commands = { http = serve }, on_start = start }
