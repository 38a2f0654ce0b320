-- The other nodes, and the routes to them. A member is dropped only once its key in JetStream has gone, after which it
-- cannot renew its lease either. So all nodes reach the same view, and a dropped member never returns.
local skynet = require "skynet"
local log = require "skyloom.log"
local identity = require "skyloom.internal.cluster.identity"
local routes = require "skyloom.internal.cluster.routes"
local time = require "skyloom.internal.kit.time"
local connection = require "skyloom.internal.cluster.connection"
local leases = require "skyloom.internal.cluster.leases"
local lost_notices = require "skyloom.internal.cluster.lost_notices"
local settings = require "skyloom.internal.cluster.settings"
local versions = require "skyloom.internal.cluster.versions"

local HERE = 0

---What a node stores under its key, and tells the others after each renewal.
---@class skyloom.Member: skyloom.ClusterNode
---@field protocol? integer
---@field subject string where its packets go
---@field lease number seconds
---@field singletons table<string, { claim: integer, arguments: string[] }>
---@field revision? integer of its key
---@field has_rejoined? boolean it has been cut off
---@field has_left? boolean
---@field seen_at? number when this node first saw that revision
---@field is_expiring? boolean

local members = { bus = 0 }

---@type skyloom.Member this node; its id is 0 while it holds no lease
members.own = {
	name = identity.name,
	id = 0,
	protocol = versions.PROTOCOL,
	roles = identity.roles,
	draining = false,
	singletons = {},
	subject = ("%s.to.%s"):format(settings.prefix, connection.process),
	lease = settings.lease,
}
---@type table<string, skyloom.Member> by name
members.others = {}

---@type table<string, integer> by name, the last member that has gone
local gone = {}
---@type table<string, integer[]> what the bus has been told
local known_routes = {}
local version = 0
---@type function[]
local watchers = {}

---@return skyloom.ClusterNode[] nodes, integer version
function members.list()
	local nodes = {}
	local function add(member)
		nodes[#nodes + 1] = { name = member.name, id = member.id, roles = member.roles, draining = member.draining }
	end
	add(members.own)
	for _, member in pairs(members.others) do add(member) end
	table.sort(nodes, function(a, b) return a.name < b.name end)
	return nodes, version
end

---Answers the current request once the list differs from that version.
---@param seen? integer
function members.answer_list(seen)
	if seen == version then table.insert(watchers, skynet.response()) else skynet.retpack(members.list()) end
end

---@return table<string, integer[]>
local function plan_routes()
	local planned, fallbacks, claims = {}, {}, {}
	local function add(member, id)
		planned[routes.NODE:format(member.name)] = { id }
		for role in pairs(member.roles) do
			local lists, route = member.draining and fallbacks or planned, routes.ROLE:format(role)
			lists[route] = lists[route] or {}
			table.insert(lists[route], id)
		end
		for name, singleton in pairs(member.singletons) do
			if singleton.claim > (claims[name] or 0) then
				claims[name], planned[routes.SINGLETON:format(name)] = singleton.claim, { id }
			end
		end
	end
	add(members.own, HERE)
	for _, member in pairs(members.others) do add(member, member.id) end
	for route, ids in pairs(fallbacks) do planned[route] = planned[route] or ids end
	return planned
end

---Call it after any change to a member, this node included.
function members.changed()
	local planned = plan_routes()
	for route in pairs(known_routes) do
		if not planned[route] then skynet.send(members.bus, "lua", "route", route) end
	end
	for route, ids in pairs(planned) do
		table.sort(ids)
		if table.concat(ids, " ") ~= table.concat(known_routes[route] or {}, " ") then
			skynet.send(members.bus, "lua", "route", route, table.unpack(ids))
		end
	end
	known_routes, version = planned, version + 1
	local waiting, nodes = watchers, members.list()
	watchers = {}
	for _, respond in ipairs(waiting) do respond(true, nodes, version) end
end

---@param member skyloom.Member
---@param has_left? boolean it has stopped cleanly
local function drop(member, has_left)
	if (members.others[member.name] or {}).id ~= member.id then return end
	members.others[member.name], gone[member.name] = nil, member.id
	skynet.send(members.bus, "lua", "remove", member.id)
	members.changed()
	if has_left then return log.info("a node has left the cluster", { node = member.name }) end
	log.warn("a node has lost its lease", { node = member.name })
	lost_notices.recheck()
end

---@param member skyloom.Member
---@return string the fields that affect the routes
local function summary(member)
	local claims = {}
	for _, singleton in pairs(member.singletons) do claims[#claims + 1] = singleton.claim end
	table.sort(claims)
	return tostring(member.draining) .. " " .. table.concat(claims, " ")
end

---Takes a node's record, from a heartbeat or from JetStream.
---@param member skyloom.Member
function members.hear(member)
	if member.has_left then return drop(member, true) end
	local known = members.others[member.name]
	if members.own.id == 0 or member.name == identity.name then return end
	if gone[member.name] == member.id and not versions.is_other(member) then return end
	if known and member.revision <= known.revision then return end
	if versions.is_other(member) then
		if known then drop(known) end
		return versions.hear(member)
	end
	if known and known.id ~= member.id then
		drop(known)
		return members.hear(member)
	end
	members.others[member.name], member.seen_at = member, time.now()
	if not known then
		skynet.send(members.bus, "lua", "add", member.id, member.name, member.subject)
		log.info("a node has joined the cluster", { node = member.name })
		if member.has_rejoined then lost_notices.recheck() end
	end
	if not known or summary(known) ~= summary(member) then members.changed() end
end

---@param key string
---@return skyloom.Member?
function members.look_up(key)
	local member, revision = leases.read(key)
	if member then
		member.revision = revision
		members.hear(member)
	end
	return member
end

---@param member skyloom.Member
local function expire(member)
	local key = leases.key("node", member.name)
	if leases.remove(key, member.revision) or (members.look_up(key) or {}).id ~= member.id then drop(member) end
end

---Ends the leases that have not been renewed. It never yields.
function members.expire_silent()
	for _, member in pairs(members.others) do
		if time.now() - member.seen_at >= member.lease then leases.expire_in_background(member, expire, member) end
	end
end

---Forgets the others, and kills the singletons here. It never yields.
---@param id integer this node's from now on, or 0
function members.restart_as(id)
	members.own.id, members.own.singletons, members.others, gone = id, {}, {}, {}
	skynet.send(members.bus, "lua", "join", id)
	members.changed()
end

return members
