-- Named values in a JetStream stream, which change only by compare-and-swap. Nothing there expires by itself, so no
-- two clocks need to agree: whoever has seen a revision stand for a whole lease may end it.
-- Each function waits, and raises if NATS does not answer.
local skynet = require "skynet"
local bus = require "skyloom.internal.bus"
local crypt = require "skynet.crypt"
local json = require "skyloom.json"
local secrets = require "skyloom.internal.secrets"
local settings = require "settings"

local NO_MESSAGE, NO_STREAM, WRONG_REVISION = 10037, 10059, 10071
local NO_ANSWER, NO_JETSTREAM = "NATS does not answer", "JetStream is not available"
local SUBJECTS = settings.prefix .. ".lease."

local leases = {}

-- Tells this process from an earlier one with the node's name.
leases.process = secrets.random_hex(12)
leases.inbox = ("%s.answer.%s."):format(settings.prefix, leases.process)

---@type table<string, { is_answered: boolean?, bytes: string? }> by the subject of the answer
local pending = {}
local last_number = 0
local is_doubtful = false

---@param subject string
---@param bytes? string nil if nobody has heard the request
function leases.take_answer(subject, bytes)
	local request = pending[subject]
	if not request then return end
	request.is_answered, request.bytes = true, bytes
	skynet.wakeup(request)
end

---@param failure string
---@return boolean may_pass a server that is only busy fails in that way too
function leases.may_pass(failure)
	return (failure:find(NO_ANSWER, 1, true) or failure:find(NO_JETSTREAM, 1, true)) ~= nil
end

---Connects, unless the last request was answered.
function leases.connect()
	if bus.is_connected() and not is_doubtful then return end
	local failure = bus.connect()
	local places = table.concat(settings.servers, ", ")
	if failure then error(("cannot connect to NATS at %s: %s"):format(places, failure), 0) end
	is_doubtful = false
end

---@param subject string
---@param bytes string
---@param expected_error? integer
---@param revision? integer
---@return table? answer nil for the expected error
local function ask(subject, bytes, expected_error, revision)
	last_number = last_number + 1
	local reply_to, request = leases.inbox .. last_number, {}
	pending[reply_to] = request
	bus.publish(subject, bytes, reply_to, revision and tostring(revision))
	if bus.is_connected() then skynet.sleep(settings.lease * 100 / 4, request) end
	pending[reply_to], is_doubtful = nil, not request.is_answered
	if is_doubtful then error(("%s (or may not let this user at %s)"):format(NO_ANSWER, subject), 0) end
	if not request.bytes then
		error(NO_JETSTREAM .. " (if it is not choosing a leader, start nats-server with --jetstream)", 0)
	end
	local answer = json.decode(request.bytes)
	if not answer.error then return answer end
	if answer.error.err_code == expected_error then return nil end
	error("JetStream refuses: " .. tostring(answer.error.description), 0)
end

---@param operation string
---@param arguments table
---@param expected_error? integer
---@return table?
local function ask_stream(operation, arguments, expected_error)
	return ask(("$JS.API.STREAM.%s.%s"):format(operation, settings.stream), json.encode(arguments), expected_error)
end

---@param kind "node"|"singleton"
---@param name string
---@return string key
function leases.key(kind, name)
	return SUBJECTS .. kind .. "." .. settings.word(name)
end

---Makes the stream if there is none.
---@return table<string, any> keys those of nodes
function leases.open()
	local info = ask_stream("INFO", { subjects_filter = SUBJECTS .. "node.*" }, NO_STREAM)
	if info then return info.state.subjects or {} end
	local config = { name = settings.stream, subjects = { SUBJECTS .. ">" }, storage = "file" }
	config.max_msgs_per_subject, config.num_replicas = 1, settings.replicas
	ask_stream("CREATE", config)
	return leases.open()
end

---@param key string
---@return table? value, integer revision
function leases.read(key)
	local answer = ask_stream("MSG.GET", { last_by_subj = key }, NO_MESSAGE)
	if not answer then return nil, 0 end
	return (skynet.unpack(crypt.base64decode(answer.message.data or ""))), answer.message.seq
end

---@param key string
---@param value? table
---@param revision integer the one to replace
---@return integer? revision nil if the key has another by now
function leases.swap(key, value, revision)
	local answer = ask(key, skynet.packstring(value), WRONG_REVISION, revision)
	return answer and answer.seq
end

---@param key string
---@param revision integer
---@return boolean removed false if the key has another revision by now
function leases.remove(key, revision)
	local marker = leases.swap(key, nil, revision)
	-- Only tidying: a marker counts as no value.
	if marker then pcall(ask_stream, "MSG.DELETE", { seq = marker, no_erase = true }) end
	return marker ~= nil
end

return leases
