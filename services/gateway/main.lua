-- The service skyloom.gateway: it opens the ports, and decides who may log in. The requests of a client that has
-- logged in do not come here; its native login takes them straight to an agent.
local skynet = require "skynet"
require "skynet.manager"
local node = require "skyloom.internal.node"
local refusal = require "skyloom.internal.refusal"
local requests = require "skyloom.internal.requests"
local ports = require "skyloom.internal.ports"
local storage = require "skyloom.internal.storage"
local accounts = require "accounts"
local agents = require "agents"
local presence = require "presence"

local PROTOCOL = 1
local MAX_AGENTS = 1024

local log_in = {}

log_in["sys.guest"] = function(ticket)
	presence.enter(ticket, accounts.add_guest())
end

log_in["sys.register"] = function(ticket, args)
	presence.enter(ticket, accounts.register(args.name, args.password), true)
end

log_in["sys.login"] = function(ticket, args)
	presence.enter(ticket, accounts.log_in(args.name, args.password))
end

log_in["sys.resume"] = function(ticket, args)
	local session, seq = args.session, args.seq or 0
	if session ~= nil and type(session) ~= "string" then refusal.raise("bad_request", '"session" must be a string') end
	if math.type(seq) ~= "integer" or seq < 0 then refusal.raise("bad_request", '"seq" must be an integer, 0 or more') end
	local pass = accounts.redeem(args.token)
	if session and presence.resume(ticket, pass, session, seq) then return end
	pass.replayed = false
	presence.enter(ticket, pass)
end

---@param ticket integer
---@param player integer 0 if the connection has not logged in
local function serve(ticket, player)
	local name, args = requests.open(ticket)
	if name == "sys.logout" then
		if player == 0 then refusal.raise("not_logged_in", "log in first") end
		return presence.log_out(ticket, player)
	end
	if not log_in[name] then refusal.raise("unknown_command", ('there is no command "%s"'):format(name)) end
	if player ~= 0 then refusal.raise("bad_request", "this connection has logged in already") end
	if args.protocol ~= nil and args.protocol ~= PROTOCOL then
		refusal.raise("bad_request", ('"protocol" must be %d, the version that this server speaks'):format(PROTOCOL))
	end
	log_in[name](ticket, args)
end

---@param options skyloom.GatewayOptions
---@return string[] urls
local function check(options)
	local urls = options.listen or {}
	if type(urls) == "string" then urls = { urls } end
	if not options.agent then error('gateway.open needs "agent", the service that calls agent.start', 0) end
	if #urls == 0 then error('gateway.open needs "listen", such as { "ws://127.0.0.1:8080" }', 0) end
	local websocket = false
	for _, url in ipairs(urls) do
		local scheme = type(url) == "string" and url:match "^(%a+)://"
		if scheme ~= "ws" and scheme ~= "tcp" then
			error(('cannot listen on "%s": an address in "listen" starts with ws:// or tcp://'):format(url), 0)
		end
		websocket = websocket or scheme == "ws"
	end
	if options.static and not websocket then error('gateway.open: "static" needs a ws:// address in "listen"', 0) end
	local count = options.agents or 1
	if math.type(count) ~= "integer" or count < 1 or count > MAX_AGENTS then
		error(('gateway.open: "agents" must be an integer from 1 to %d, not %s'):format(MAX_AGENTS, count), 0)
	end
	if options.grace and not (options.grace >= 0 and options.grace <= 86400) then
		error(('gateway.open: "grace" must be from 0 to 86400 seconds, not %s'):format(options.grace), 0)
	end
	return urls
end

---@param urls string[]
---@param static? string
---@return string[] bound
local function listen(urls, static)
	local opened, bound = {}, {}
	for index, url in ipairs(urls) do
		local ok, port, address = pcall(ports.listen, url, static)
		if not ok then
			for _, each in ipairs(opened) do
				ports.unlisten(each)
			end
			local reason = tostring(port)
			error(reason:find "in use$" and reason .. ' (set another port in "listen")' or reason, 0)
		end
		opened[index], bound[index] = port, url:match "^%a+://" .. address
	end
	for _, url in ipairs(bound) do
		skynet.error("listening on " .. url)
	end
	return bound
end

---@param options skyloom.GatewayOptions
---@return string[] urls
local function open(options)
	local urls = check(options)
	local ok, reason = storage.try "open"
	if not ok then error(reason, 0) end
	agents.start(options.agent, options.agents, presence.evict_all)
	local bound = listen(urls, options.static)
	if options.grace then presence.set_grace(options.grace) end
	return bound
end

local command = { dropped = presence.dropped, evict = presence.evict }

function command.open(options)
	skynet.retpack(pcall(open, options))
end

skynet.register_protocol {
	name = "socket",
	id = skynet.PTYPE_SOCKET,
	unpack = function() end,
	dispatch = function()
		local ticket, player = requests.take()
		local ok, failure = xpcall(serve, refusal.trace, ticket, player)
		if not ok then refusal.answer(ticket, failure, player) end
	end,
}

skynet.start(function()
	skynet.register "skyloom.gateway"
	skynet.dispatch("lua", function(_, _, name, ...)
		local handler = command[name] or error(('the gateway has no command "%s" (use skyloom.gateway)'):format(name))
		handler(...)
	end)
	node.on_shutdown("listeners", ports.stop_accepting)
	node.on_shutdown("players", function()
		local unsaved = agents.stop()
		presence.evict_all()
		if unsaved then error(unsaved, 0) end
	end)
end)
