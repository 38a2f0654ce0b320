-- Receives clients' requests in a service, and answers those whose handler raises.
local skynet = require "skynet"
local logger = require "skyloom.internal.api.logger"
local refusal = require "skyloom.internal.kit.refusal"
local requests = require "skyloom.internal.gateway.requests"

local serving = {}

---A refusal goes to the client, and any other error to the log.
---@param request integer its handle
---@param player integer 0 before the login
---@param failure any as from `refusal.trace`
---@param refuse fun(request: integer, code: string, message: string)
function serving.answer_failure(request, player, failure, refuse)
	if type(failure) == "table" then return refuse(request, failure.code, failure.message) end
	refuse(request, "internal", "the server failed to handle this request")
	local whose = player == 0 and "a request" or "a request of player " .. player
	logger.error(("%s failed: %s"):format(whose, failure))
end

---Runs `handler(request, player, context)`, and answers for it if it raises.
---@param handler fun(request: integer, player: integer, context: any)
---@param request integer
---@param player integer
---@param context any
function serving.run(handler, request, player, context)
	local ok, failure = xpcall(handler, refusal.trace, request, player, context)
	if not ok then serving.answer_failure(request, player, failure, requests.refuse) end
end

---@param on_request fun(request: integer, player: integer) must call `run`, at once or from a queue
function serving.start(on_request)
	-- Requests come as socket messages. Events of the service's own sockets have no source, and go to skynet.socket.
	require "skynet.socket"
	local on_socket_event = assert(skynet.dispatch "socket")
	skynet.dispatch("socket", function(session, source, ...)
		if source == 0 then return on_socket_event(session, source, ...) end
		return on_request(requests.take())
	end)
end

return serving
