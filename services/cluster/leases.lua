-- Named values in a JetStream stream, which change only by compare-and-swap. Nothing there expires by itself, so no
-- two clocks need to agree: whoever has seen a revision unchanged for a whole lease may end it.
-- Each function waits, and raises if NATS does not answer.
local skynet = require "skynet"
local crypt = require "skynet.crypt"
local time = require "skyloom.internal.kit.time"
local connection = require "skyloom.internal.cluster.connection"
local jetstream = require "skyloom.internal.cluster.jetstream"
local settings = require "skyloom.internal.cluster.settings"

local NO_MESSAGE, WRONG_REVISION, ID_UNDER_WAY, KEY_UNDER_WAY = 10037, 10071, 10158, 10164
local WRITE_ERRORS = { [WRONG_REVISION] = true, [ID_UNDER_WAY] = true, [KEY_UNDER_WAY] = true }
local RETRY_PAUSE = 0.05

local leases = {}

---@param kind "node"|"singleton"
---@param name string
---@return string key
function leases.key(kind, name)
	return jetstream.SUBJECTS .. kind .. "." .. settings.word(name)
end

---@return table<string, any> keys of all nodes
function leases.nodes()
	return jetstream.open().state.subjects or {}
end

---@param key string
---@return table? value, integer revision
function leases.read(key)
	local answer, code = jetstream.ask_stream("MSG.GET", { last_by_subj = key }, { [NO_MESSAGE] = true })
	if code then return nil, 0 end
	return (skynet.unpack(crypt.base64decode(answer.message.data or ""))), answer.message.seq
end

---@param key string
---@param bytes string
---@param revision integer
---@param id? string
---@return boolean is_decided false if an earlier write to the key has yet to reach the replicas, and may never
---@return integer? revision the new one, if this write has succeeded
local function write(key, bytes, revision, id)
	local answer, code = jetstream.ask(key, bytes, WRITE_ERRORS, { revision = tostring(revision), id = id })
	if code then return code == WRONG_REVISION end
	-- This is how nats-server 2.10 says ID_UNDER_WAY.
	if answer.duplicate then return (answer.seq or 0) > 0 end
	return true, answer.seq
end

---@param key string
---@param value? table
---@param revision integer the one to replace
---@return integer? revision nil if the key has another by now
function leases.swap(key, value, revision)
	local bytes, gives_up_at = skynet.packstring(value), time.now() + connection.timeout()
	-- With replicas, nats-server 2.9 checks a revision other than 0 before it has ordered the writes, so two that come
	-- together both pass. With the expected revision as its message id, the second is rejected as a duplicate.
	local id = revision ~= 0 and tostring(revision) or nil
	repeat
		local is_decided, written = write(key, bytes, revision, id)
		if is_decided then return written end
		time.sleep(RETRY_PAUSE)
	until time.now() >= gives_up_at
	-- For two minutes 2.10 keeps the id of a write that an election has lost. No id is needed by a server that can leave
	-- a write undecided, since it checks revisions in order.
	local is_decided, written = write(key, bytes, revision)
	if is_decided then return written end
	error(jetstream.UNAVAILABLE .. ": an earlier write has yet to reach its replicas", 0)
end

---@param key string
---@param revision integer
---@return boolean removed false if the key has another revision by now
function leases.remove(key, revision)
	local marker = leases.swap(key, nil, revision)
	-- Only tidying: a marker counts as no value.
	if marker then pcall(jetstream.ask_stream, "MSG.DELETE", { seq = marker, no_erase = true }, {}) end
	return marker ~= nil
end

---Runs `expire(argument)` in the background, unless it is running for that holder already.
---@param holder { is_expiring: boolean? }
---@param expire function
function leases.expire_in_background(holder, expire, argument)
	if holder.is_expiring then return end
	holder.is_expiring = true
	skynet.fork(function()
		pcall(expire, argument) -- if NATS is unreachable, this node's own renewal will report that
		holder.is_expiring = nil
	end)
end

return leases
