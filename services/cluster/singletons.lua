-- Services of which the cluster runs one copy. A singleton's key names the member that holds it, and is valid as long
-- as that member's lease is, so it needs no renewal of its own.
local skynet = require "skynet"
local new_queue = require "skynet.queue"
local bus = require "skyloom.internal.cluster.bus"
local log = require "skyloom.log"
local node = require "skyloom.internal.kit.node"
local routes = require "skyloom.internal.cluster.routes"
local services = require "skyloom.internal.api.services"
local time = require "skyloom.internal.kit.time"
local watch = require "skyloom.internal.kit.watch"
local leases = require "skyloom.internal.cluster.leases"
local members = require "skyloom.internal.cluster.members"
local membership = require "skyloom.internal.cluster.membership"

-- The least seconds between two starts of one singleton on this node.
local RESTART_PAUSE = 1
-- They travel in each renewal of the node's lease, which must fit in one message of NATS.
local MAX_ARGUMENT_BYTES = 1024

---@class skyloom.Singleton
---@field name string
---@field arguments? string[] set once somebody on any node has asked for it
---@field in_turn function a queue
---@field is_due? boolean an attempt is in that queue
---@field started_at number

local singletons = {}

---@type table<string, skyloom.Singleton>
local declared = {}
local own = members.own

---@param name string
function singletons.declare(name)
	-- With a typo in its name, each node would run the service that was meant.
	local exists, failure = pcall(bus.check_service, name)
	if not exists then error(('the config key "singletons" names "%s", but %s'):format(name, failure), 0) end
	declared[name] = { name = name, in_turn = new_queue(), started_at = -math.huge }
end

---@param name string
---@return { arguments: string[] }? running
local function find(name)
	for _, member in pairs(members.others) do
		if member.singletons[name] then return member.singletons[name] end
	end
	return own.singletons[name]
end

---@param key string
---@return integer? revision nil if a living member holds it
local function claim(key)
	local holder, revision = leases.read(key)
	if holder and holder.id ~= own.id then
		local member = leases.read(leases.key("node", holder.node))
		if member and member.id == holder.id then return nil end
	end
	return own.id ~= 0 and leases.swap(key, { node = own.name, id = own.id }, revision) or nil
end

---The others stop calling before any singleton's `on_stop` runs. Their calls wait for its next start.
local function withdraw()
	if membership.is_leaving then return end
	membership.is_leaving = true
	membership.announce()
	membership.greet()
end

---@param singleton skyloom.Singleton
---@return string? failure why it could not start here
local function attempt(singleton)
	local name, id = singleton.name, own.id
	if id == 0 or find(name) or membership.is_leaving then return end
	local key = leases.key("singleton", name)
	local answered, revision = pcall(claim, key)
	if not answered or not revision or own.id ~= id then return end

	singleton.started_at = time.now()
	-- The bus kills what it has launched as soon as the lease ends.
	local line = table.concat({ name, table.unpack(singleton.arguments) }, " ")
	local started, address = pcall(skynet.call, members.bus, "lua", "launch", id, line)
	membership.check()
	if own.id ~= id then return end
	if not started or not address then
		pcall(leases.remove, key, revision)
		return address and tostring(address) or name .. " exited while it was starting"
	end
	services.add_name(routes.singleton_name(name), address)
	node.on_shutdown("game", withdraw)
	local running = { claim = revision, arguments = singleton.arguments }
	own.singletons[name] = running
	watch(address, function()
		if own.singletons[name] ~= running then return end
		own.singletons[name] = nil
		if not membership.is_leaving then log.warn("a singleton has ended, and will start again", { service = name }) end
		membership.announce()
	end)
	log.info("a singleton has started on this node", { service = name })
	membership.announce()
end

---Implements `skynet.uniqueservice` for a singleton.
---@param name string
---@return integer? address it leads to the singleton wherever that runs
---@return string? failure
function singletons.ask(name, ...)
	local singleton, arguments = declared[name], table.pack(...)
	for index = 1, arguments.n do arguments[index] = tostring(arguments[index]) end
	if #table.concat(arguments) > MAX_ARGUMENT_BYTES then
		return nil, ('the arguments of the singleton "%s" come to over %d bytes'):format(name, MAX_ARGUMENT_BYTES)
	end
	local was_wanted = singleton.arguments
	singleton.arguments = was_wanted or arguments
	local failure = singleton.in_turn(attempt, singleton)
	if not failure then return routes.to_singleton(name) end
	singleton.arguments = was_wanted
	return nil, failure
end

---@param singleton skyloom.Singleton
local function revive(singleton)
	local failure = singleton.arguments and attempt(singleton)
	if failure then log.error("a singleton cannot start", { service = singleton.name, cause = failure }) end
	singleton.is_due = nil
end

---Starts those that have been asked for and run nowhere. It never yields.
function singletons.check()
	for name, singleton in pairs(declared) do
		local running = find(name)
		if running and not singleton.arguments then
			singleton.arguments = running.arguments
			skynet.fork(skynet.uniqueservice, name) -- for those who wait in `skynet.queryservice`
		elseif singleton.arguments and not running and not singleton.is_due then
			singleton.is_due = time.now() - singleton.started_at >= RESTART_PAUSE
			if singleton.is_due then skynet.fork(singleton.in_turn, revive, singleton) end
		end
	end
end

return singletons
