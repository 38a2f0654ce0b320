-- This node's own lease: it takes it, renews it, loses it and gives it up.
local skynet = require "skynet"
local new_queue = require "skynet.queue"
local bus = require "skyloom.internal.cluster.bus"
local log = require "skyloom.log"
local routes = require "skyloom.internal.cluster.routes"
local secrets = require "skyloom.internal.gateway.secrets"
local time = require "skyloom.internal.kit.time"
local connection = require "skyloom.internal.cluster.connection"
local jetstream = require "skyloom.internal.cluster.jetstream"
local leases = require "skyloom.internal.cluster.leases"
local lost_notices = require "skyloom.internal.cluster.lost_notices"
local members = require "skyloom.internal.cluster.members"
local settings = require "skyloom.internal.cluster.settings"
local versions = require "skyloom.internal.cluster.versions"

local RENEWAL_SECONDS = math.min(settings.lease / 5, 1)

local own = members.own
local KEY = leases.key("node", own.name)

local membership = { HEARTBEATS = settings.prefix .. ".beat", pause = RENEWAL_SECONDS / 4 }

local in_turn = new_queue()
local has_left = false
---@type string? the last failure that was logged
local last_failure

---@param why string
local function lose(why)
	if own.id == 0 then return end
	bus.extend_lease(own.id, 0)
	members.restart_as(0)
	own.has_rejoined = true
	log.warn("this node has lost its lease; it serves its own players, and will rejoin", { cause = why })
end

---It never yields.
function membership.check()
	if own.id ~= 0 and not bus.has_lease() then lose(last_failure or "the renewal came too late") end
end

---@return boolean
function membership.is_cut_off()
	return own.id == 0 or last_failure ~= nil
end

---Others wait a whole lease before they end it, so the holder always gives up first.
---@param lease number
---@return number seconds
local function safe_duration(lease)
	return lease - math.max(math.min(lease / 4, 1), lease / 16)
end

---@param id integer
---@param revision integer
---@return integer? revision nil if the key has changed
---@return boolean? is_in_time
local function store(id, revision)
	own.lease = settings.lease
	local asked_at, record = skynet.hpc(), {}
	for field, value in pairs(own) do record[field] = value end
	record.id, record.singletons = id, membership.is_leaving and {} or own.singletons
	record.revision = leases.swap(KEY, record, revision)
	if not record.revision then return nil end
	local is_in_time = bus.extend_lease(id, asked_at + math.floor(safe_duration(record.lease) * 1e9))
	own.revision, membership.record = record.revision, record
	return record.revision, is_in_time
end

local function renew()
	local id = own.id
	if id == 0 then return end
	local revision, is_in_time = store(id, own.revision)
	if not revision then
		-- A renewal whose answer was lost has changed the revision.
		local stored, latest = leases.read(KEY)
		if not stored or stored.id ~= id then return lose "another node has ended it" end
		revision, is_in_time = store(id, latest)
	end
	-- A delayed renewal has changed the key again, or a former leader has answered the read.
	if not revision then error(jetstream.UNAVAILABLE .. ": its answers disagree", 0) end
	if not is_in_time then return lose "the renewal came too late" end
	bus.publish(membership.HEARTBEATS, skynet.packstring(membership.record))
end

---Waits out the lease of a process that had this node's name before.
---@return integer? revision nil if that process is alive
local function await_name()
	local holder, first = leases.read(KEY)
	local since, revision = time.now(), first
	while holder and holder.subject ~= own.subject do
		if revision ~= first then return nil end
		if time.now() - since >= holder.lease then break end
		time.sleep(membership.pause)
		holder, revision = leases.read(KEY)
	end
	return revision
end

---@return boolean joined false if the name is taken
local function join()
	if not own.has_rejoined then versions.refuse_living() end
	jetstream.replicate()
	connection.look_for_servers()
	local revision = await_name()
	if not revision then return false end
	local id = tonumber(secrets.random_hex(6), 16) + 1
	if not store(id, revision) then return join() end
	members.restart_as(id)
	local listed, failure = pcall(function()
		for key in pairs(leases.nodes()) do members.look_up(key) end
	end)
	if not listed then
		lose(tostring(failure))
		error(failure, 0)
	end
	renew()
	if own.has_rejoined then lost_notices.recheck() end
	log.info("this node has joined the cluster", { node = own.name })
	return true
end

local function step()
	if has_left then return end
	connection.ensure()
	if own.id ~= 0 then return renew() end
	if not join() then
		error(('the cluster has a node named "%s" already (give this one another in the config key "node")')
			:format(own.name), 0)
	end
end

---@return string? failure
local function try_step()
	local ok, failure = in_turn(pcall, step)
	return not ok and failure or nil
end

local function keep_renewing()
	while not has_left do
		local began = time.now()
		local failure = try_step()
		if failure and failure ~= last_failure then log.warn("the cluster is out of reach", { cause = failure }) end
		last_failure = failure
		local period = not failure and own.id ~= 0 and RENEWAL_SECONDS or membership.pause
		time.sleep(math.max(began + period - time.now(), 0))
	end
end

---Tells the others at once what has changed in `members.own`. If that fails, the next renewal does.
function membership.announce()
	members.changed()
	pcall(in_turn, renew)
end

---Returns once every other node has this node's latest record, and all that this node sent before it.
function membership.greet()
	routes.call_all(members.others, "skyloom.cluster", "greet", membership.record)
end

---Raises if the node cannot join.
function membership.begin()
	local failure = try_step()
	local began = time.now()
	while failure and jetstream.is_transient(failure) and time.now() - began < settings.lease do
		time.sleep(membership.pause)
		failure = try_step()
	end
	if failure then error(failure, 0) end
	skynet.fork(keep_renewing)
	membership.greet()
end

function membership.leave()
	membership.greet()
	in_turn(function()
		local id = own.id
		has_left = true
		if id == 0 then return end
		bus.extend_lease(id, 0)
		members.restart_as(0)
		skynet.call(members.bus, "lua", "join", 0)
		local answered, removed = pcall(leases.remove, KEY, own.revision)
		if answered and removed then
			bus.publish(membership.HEARTBEATS, skynet.packstring { name = own.name, id = id, has_left = true })
		end
	end)
end

return membership
