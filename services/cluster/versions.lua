-- Nodes of an incompatible version of Skyloom. They are never members here. In every version a node's record has
-- `name`, `lease` and `protocol`, except in the first, which has no `protocol`.
local log = require "skyloom.log"
local time = require "skyloom.internal.kit.time"
local leases = require "skyloom.internal.cluster.leases"

local PAUSE = 0.2

-- Increment it whenever nodes could not work with those of the last release.
local versions = { PROTOCOL = 3 }

---@type table<string, { revision: integer, ends_at: number, is_expiring: boolean? }> by name
local known = {}

---@param record? skyloom.Member
---@return boolean
function versions.is_other(record)
	return record ~= nil and record.protocol ~= versions.PROTOCOL
end

---@param record skyloom.Member
---@param revision integer
local function note(record, revision)
	if known[record.name] and revision <= known[record.name].revision then return end
	known[record.name] = { revision = revision, ends_at = time.now() + record.lease }
end

---@param record skyloom.Member
function versions.hear(record)
	if not known[record.name] then log.warn("a node of another version of Skyloom is ignored", { node = record.name }) end
	note(record, record.revision)
end

---Ends that node's lease if it has run out, which frees its name and its singletons.
---@param name string
---@return boolean has_renewed
local function review(name)
	local key, seen = leases.key("node", name), known[name]
	if time.now() >= seen.ends_at then leases.remove(key, seen.revision) end
	local record, revision = leases.read(key)
	if not versions.is_other(record) then
		known[name] = nil
		return false
	end
	note(record --[[@as skyloom.Member]], revision)
	return revision > seen.revision
end

---It never yields.
function versions.expire_silent()
	for name, seen in pairs(known) do
		if time.now() >= seen.ends_at then leases.expire_in_background(seen, review, name) end
	end
end

---Call it before joining. Waits until the leases of dead nodes have run out, and raises if a node is alive.
function versions.refuse_living()
	for key in pairs(leases.nodes()) do
		local record, revision = leases.read(key)
		if versions.is_other(record) then note(record --[[@as skyloom.Member]], revision) end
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

return versions
