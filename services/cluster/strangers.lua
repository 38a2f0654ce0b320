-- Nodes of a Skyloom whose messages or database this one does not share. They are never members here. In every version
-- a node's record has `name`, `lease` and `protocol`, but for the first, which has no `protocol`.
local skynet = require "skynet"
local log = require "skyloom.log"
local time = require "skyloom.internal.kit.time"
local timer = require "skyloom.timer"
local leases = require "skyloom.internal.cluster.leases"

local PAUSE = 0.2

-- Count it up whenever nodes could not work with those of the last release.
local strangers = { PROTOCOL = 3 }

---@type table<string, { revision: integer, ends_at: number, is_suspect: boolean? }> by name
local known = {}

---@param record? skyloom.Member
---@return boolean
function strangers.is_one(record)
	return record ~= nil and record.protocol ~= strangers.PROTOCOL
end

---@param record skyloom.Member
---@param revision integer
local function note(record, revision)
	if known[record.name] and revision <= known[record.name].revision then return end
	known[record.name] = { revision = revision, ends_at = timer.now() + record.lease }
end

---@param record skyloom.Member
function strangers.hear(record)
	if not known[record.name] then log.warn("a node of another version of Skyloom is ignored", { node = record.name }) end
	note(record, record.revision)
end

---Ends its lease if that has run out, which frees its name and its singletons.
---@param name string
---@return boolean has_renewed
local function review(name)
	local key, seen = leases.key("node", name), known[name]
	if timer.now() >= seen.ends_at then leases.remove(key, seen.revision) end
	local record, revision = leases.read(key)
	if not strangers.is_one(record) then
		known[name] = nil
		return false
	end
	note(record --[[@as skyloom.Member]], revision)
	return revision > seen.revision
end

---It never yields.
function strangers.expire_silent()
	for name, seen in pairs(known) do
		if not seen.is_suspect and timer.now() >= seen.ends_at then
			seen.is_suspect = true
			skynet.fork(function()
				pcall(review, name) -- if NATS is away, this node's own renewal will say so
				seen.is_suspect = nil
			end)
		end
	end
end

---For a node that has yet to join. Waits out the leases of those that are dead, and raises if one lives.
function strangers.refuse_living()
	for key in pairs(leases.nodes()) do
		local record, revision = leases.read(key)
		if strangers.is_one(record) then note(record --[[@as skyloom.Member]], revision) end
	end
	while next(known) do
		time.sleep(PAUSE)
		for name in pairs(known) do
			if review(name) then
				error(('the node "%s" runs a version of Skyloom that cannot share a cluster with this one: stop all the nodes '
					.. "of one version before you start any of the other"):format(name), 0)
			end
		end
	end
end

return strangers
