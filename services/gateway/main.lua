-- The service skyloom.gateway: it opens the ports, and decides who may log in. The requests of a client that has
-- logged in do not come here; its native login takes them straight to an agent.
local skynet = require "skynet"
local logins = require "skyloom.internal.gateway.logins"
local node = require "skyloom.internal.kit.node"
local outcome = require "skyloom.internal.kit.outcome"
local refusal = require "skyloom.internal.kit.refusal"
local requests = require "skyloom.internal.gateway.requests"
local ports = require "skyloom.internal.gateway.ports"
local router = require "skyloom.internal.gateway.router"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"
local serving = require "skyloom.internal.gateway.serving"
local storage = require "skyloom.internal.db.storage"
local accounts = require "skyloom.internal.gateway.accounts"
local agents = require "skyloom.internal.gateway.agents"
local hooks = require "skyloom.internal.gateway.hooks"
local limits = require "skyloom.internal.gateway.limits"
local listeners = require "skyloom.internal.gateway.listeners"
local presence = require "skyloom.internal.gateway.presence"

local PROTOCOL = 1
local MAX_AGENTS = 1024
local FOR_EVER_MS = 1 << 60

local is_draining = false

---@type table<string, fun(request: integer, args: table, from: skyloom.Origin)> for a connection that has no login
local log_in = {}

log_in["sys.guest"] = function(request, _, from)
	presence.enter(request, accounts.add_guest(from))
end

log_in["sys.register"] = function(request, args, from)
	presence.enter(request, accounts.register(from, args.name, args.password), true)
end

log_in["sys.login"] = function(request, args, from)
	presence.enter(request, accounts.log_in(from, args.name, args.password))
end

log_in["sys.login_with"] = function(request, args, from)
	presence.enter(request, accounts.log_in_with(from, args.provider, args.proof))
end

log_in["sys.resume"] = function(request, args)
	local token, session, seq = args.token, args.session, args.seq or 0
	if type(token) ~= "string" then refusal.raise("bad_request", '"token" must be a string') end
	if session ~= nil and type(session) ~= "string" then refusal.raise("bad_request", '"session" must be a string') end
	if math.type(seq) == "float" then seq = math.tointeger(seq) or -1 end
	if math.type(seq) ~= "integer" or seq < 0 then refusal.raise("bad_request", '"seq" must be an integer, 0 or more') end
	-- The usual resume needs no database, so it neither waits behind new logins nor fails in an outage.
	local known = session and presence.recall(token)
	if known and presence.resume(request, known, session, seq) then return end
	local pass = accounts.redeem(token)
	if session and presence.resume(request, pass, session, seq) then return end
	pass.replayed = false
	presence.enter(request, pass)
end

---@type table<string, fun(request: integer, args: table, from: skyloom.Origin, player: integer)> for one that has
local logged_in = {}

logged_in["sys.logout"] = function(request, _, _, player)
	presence.log_out(request, player)
end

logged_in["sys.link"] = function(request, args, from, player)
	accounts.link(from, player, args)
	requests.reply(request, {})
end

logged_in["sys.change_password"] = function(request, args, from, player)
	local own = presence.digest_of(player)
	accounts.change_password(from, player, args, own)
	presence.bar(player, { reason = "revoked" }, own)
	requests.reply(request, {})
end

---@param request integer
---@param player integer 0 if the connection has not logged in
local function serve(request, player)
	local name, args = requests.open(request)
	local address, subscriber = logins.origin(request)
	local from = { address = address, subscriber = subscriber }
	if logged_in[name] then
		if not logins.is_current(request) then refusal.raise("not_logged_in", "log in first") end
		return logged_in[name](request, args, from, player)
	end
	if not log_in[name] then refusal.raise("unknown_command", ('there is no command "%s"'):format(name)) end
	if player ~= 0 then refusal.raise("bad_request", "this connection has logged in already") end
	if args.protocol ~= nil and args.protocol ~= PROTOCOL then
		refusal.raise("bad_request", ('"protocol" must be %d, the version that this server speaks'):format(PROTOCOL))
	end
	if is_draining then refusal.raise("unavailable", "the server is stopping") end
	presence.attempt(request, log_in[name], args, from)
end

---@param operation string
---@return any ...
local function store(operation, ...) return outcome.unwrap(storage.try(operation, ...)) end

-- What skyloom.gateway asks for. Each gives a result or raises.
local api = { route = hooks.add_route, identity = hooks.add_provider }
local is_open = false

---@param options skyloom.GatewayOptions
---@return string[] urls
function api.open(options)
	if not options.agent then error('gateway.open needs "agent", the service that calls agent.start', 0) end
	local urls = listeners.check(options)
	local count = options.agents or 1
	if math.type(count) ~= "integer" or count < 1 or count > MAX_AGENTS then
		error(('gateway.open: "agents" must be an integer from 1 to %d, not %s'):format(MAX_AGENTS, count), 0)
	end
	if options.grace and not (options.grace >= 0 and options.grace <= 86400) then
		error(('gateway.open: "grace" must be from 0 to 86400 seconds, not %s'):format(options.grace), 0)
	end
	if not is_open then
		limits.set(options.limits or {})
		ports.set_limits(limits.values)
	elseif options.limits then
		error('the gateway is open already: give "limits" to the first gateway.open', 0)
	end
	router.check_database()
	store "open"
	agents.start(options.agent, options.agents, presence.evict_all)
	local bound = listeners.open(urls, options)
	is_open = true
	if options.grace then presence.set_grace(options.grace) end
	return bound
end

---A plain way in for the fake clients of `skyloom test`, whatever certificates and proxies the game's own ports need.
---@return integer? port
function api.open_loopback()
	if not is_open then error("the gateway is not open: call gateway.open first", 0) end
	local _, address = ports.listen("tcp://127.0.0.1:0", nil, nil, nil, false, "")
	return math.tointeger(address:match "%d+$")
end

---@param player integer
---@param reason string
---@param seconds number
---@return boolean exists
function api.ban(player, reason, seconds)
	local exists = store("set_ban", math.ceil(math.min(seconds * 1000.0, FOR_EVER_MS)), reason, player)
	presence.bar(player, { reason = "banned", message = reason })
	return exists
end

---@param player integer
---@return boolean exists, boolean was_banned
function api.unban(player)
	return store("lift_ban", player)
end

---@param player integer
---@param reason string
---@return boolean was_here whether it had a login on this node
function api.kick(player, reason)
	local notice, was_here = { reason = "kicked", message = reason }, logins.agent_of(player) ~= nil
	presence.evict(player, notice)
	local owner = router.gateway_of(player)
	if owner then skynet.send(owner, "lua", "evict", player, notice) end
	return was_here
end

---@param player integer
function api.revoke(player)
	store("revoke_tokens", player, "none")
	presence.bar(player, { reason = "revoked" })
end

local command = { dropped = presence.dropped, evict = presence.evict, http = hooks.serve, bar = presence.bar_here }

---Another node has a login for the player. The answer is whether it has been saved and unloaded here.
function command.hand_over(player, destination)
	presence.keep_seat(player, destination)
	presence.bar_here(player, {})
	return router.await_unloading(player)
end

---Takes no more logins, and sends some of the players away. The answer is how many are left.
function command.drain()
	is_draining = true
	ports.stop_accepting()
	return presence.shed()
end

---Notices from other nodes may have been lost.
function command.recheck()
	agents.tell_all "recheck_mail"
	require "skyloom.internal.gateway.ban_sync"()
end

function command.online(most)
	return presence.some(most)
end

---Its errors are about what the game passed in, so they need no traceback.
function command.run(name, ...) return pcall(api[name], ...) end

serving.start(function(request, player) serving.run(serve, request, player) end)

service.start {
	commands = command,
	on_start = function()
		services.add_name("skyloom.gateway", skynet.self())
		node.on_shutdown("listeners", ports.stop_accepting)
		node.on_shutdown("players", function()
			local unsaved = agents.stop()
			presence.evict_all()
			if unsaved then error(unsaved, 0) end
		end)
	end,
}
