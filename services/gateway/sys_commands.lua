-- The `sys.` commands, except `sys.ping`, which client.cpp answers. To add one, put its handler in `before_login` or
-- `after_login` (it cannot be in both), list it in `once_only` if it is not safe to repeat, and describe it in
-- docs/protocol.md. A handler replies or raises a refusal. The client library's `call` can send any command.
local accounts = require "skyloom.internal.gateway.accounts"
local logins = require "skyloom.internal.gateway.logins"
local presence = require "skyloom.internal.gateway.presence"
local refusal = require "skyloom.internal.kit.refusal"
local requests = require "skyloom.internal.gateway.requests"

local PROTOCOL = 1

local sys_commands = {
	is_draining = false,
	-- The `after_login` commands that are not safe to repeat. A resent request gets its first reply again.
	once_only = { "sys.link", "sys.change_password" },
}

---@type table<string, fun(request: integer, args: table, from: skyloom.Origin)> before a login
local before_login = {}

before_login["sys.guest"] = function(request, _, from)
	presence.log_in(request, accounts.add_guest(from))
end

before_login["sys.register"] = function(request, args, from)
	presence.log_in(request, accounts.register(from, args.name, args.password), true)
end

before_login["sys.login"] = function(request, args, from)
	presence.log_in(request, accounts.log_in(from, args.name, args.password))
end

before_login["sys.login_with"] = function(request, args, from)
	presence.log_in(request, accounts.log_in_with(from, args.provider, args.proof))
end

before_login["sys.resume"] = function(request, args)
	local token, session, seq = args.token, args.session, args.seq or 0
	if type(token) ~= "string" then refusal.raise("bad_request", '"token" must be a string') end
	if session ~= nil and type(session) ~= "string" then refusal.raise("bad_request", '"session" must be a string') end
	if math.type(seq) == "float" then seq = math.tointeger(seq) or -1 end
	if math.type(seq) ~= "integer" or seq < 0 then refusal.raise("bad_request", '"seq" must be an integer, 0 or more') end
	-- The usual resume needs no database, so it neither waits behind new logins nor fails in an outage.
	local known = session and presence.find_by_token(token)
	if known and presence.resume(request, known, session, seq) then return end
	local result = accounts.log_in_by_token(token)
	if session and presence.resume(request, result, session, seq) then return end
	result.replayed = false
	presence.log_in(request, result)
end

---@type table<string, fun(request: integer, args: table, from: skyloom.Origin, player: integer)> after a login
local after_login = {}

after_login["sys.logout"] = function(request, _, _, player)
	presence.log_out(request, player)
end

after_login["sys.link"] = function(request, args, from, player)
	accounts.link(from, player, args)
	requests.reply(request, {})
end

after_login["sys.change_password"] = function(request, args, from, player)
	local own = presence.digest_of(player)
	accounts.change_password(from, player, args, own)
	presence.invalidate(player, { reason = "revoked" }, own)
	requests.reply(request, {})
end

---@param request integer
---@param player integer 0 if the connection has not logged in
function sys_commands.serve(request, player)
	local name, args = requests.open(request)
	local address, client_key = logins.origin(request)
	local from = { address = address, client_key = client_key }
	if after_login[name] then
		if not logins.is_current(request) then refusal.raise("not_logged_in", "log in first") end
		return after_login[name](request, args, from, player)
	end
	if not before_login[name] then refusal.raise("unknown_command", ('there is no command "%s"'):format(name)) end
	if player ~= 0 then refusal.raise("bad_request", "this connection has logged in already") end
	if args.protocol ~= nil and args.protocol ~= PROTOCOL then
		refusal.raise("bad_request", ('"protocol" must be %d, the version that this server speaks'):format(PROTOCOL))
	end
	if args.frames ~= nil and args.frames ~= "json" and args.frames ~= "binary" then
		refusal.raise("bad_request", '"frames" must be "json" or "binary"')
	end
	if sys_commands.is_draining then refusal.raise("unavailable", "the server is stopping") end
	presence.attempt(request, before_login[name], args, from)
end

return sys_commands
