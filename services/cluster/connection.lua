-- The cluster service's requests to NATS, and when to reconnect. They use the control connection. The bus's packets use
-- a second one, which is always made at the same time, to the same server.
local skynet = require "skynet"
local bus = require "skyloom.internal.cluster.bus"
local log = require "skyloom.log"
local secrets = require "skyloom.internal.gateway.secrets"
local servers = require "skyloom.internal.cluster.servers"
local settings = require "skyloom.internal.cluster.settings"
local time = require "skyloom.internal.kit.time"

-- JetStream leaves requests unanswered while it elects a leader.
local MAX_TIMEOUT = 5

local connection = { NO_ANSWER = "NATS does not answer" }

-- Distinguishes this process from an earlier one with the node's name.
connection.process = secrets.random_hex(12)
connection.inbox = ("%s.answer.%s."):format(settings.prefix, connection.process)

---@type table<string, { is_answered: boolean?, bytes: string? }> by the subject of the answer
local pending = {}
local last_number = 0
---@type string? why the connection is unusable
local outage = connection.NO_ANSWER
---@type { label: string, server: skyloom.NatsServer, outage: string? } the latest attempt to connect
local attempt
---@type table<string, true> the warnings that have been logged
local warned = {}

---@param text string
function connection.warn_once(text)
	if not warned[text] then log.warn(text) end
	warned[text] = true
end

---@param text string such as a publication that this user may not make
function connection.on_error(text)
	connection.warn_once("NATS reports: " .. text)
end

---@param cause string
---@param label string
function connection.on_disconnect(cause, label)
	if label ~= attempt.label then return end
	outage = connection.NO_ANSWER .. ": the connection has closed" .. (cause ~= "" and (" (%s)"):format(cause) or "")
	attempt.outage = outage
	for _, request in pairs(pending) do skynet.wakeup(request) end
end

---@param subject string
---@param bytes? string nil if the request had no responders
function connection.on_answer(subject, bytes)
	local request = pending[subject]
	if not request then return end
	request.is_answered, request.bytes = true, bytes
	skynet.wakeup(request)
end

---@param server skyloom.NatsServer
---@return string? failure
local function connect_to(server)
	last_number = last_number + 1
	attempt = { label = tostring(last_number), server = server }
	local failure = servers.check(server)
		or bus.connect(false, attempt.label, server.title, server.tls_name)
		or bus.connect(true, attempt.label, server.title, server.tls_name)
		or attempt.outage
	servers.note_attempt(server, not failure)
	return failure
end

---Reconnects if a connection has closed or been abandoned.
function connection.ensure()
	if not outage then return end
	local failures = {}
	for _, server in ipairs(servers.in_order()) do
		local failure = connect_to(server)
		if not failure then
			outage = nil
			return connection.look_for_servers()
		end
		failures[#failures + 1] = ("%s: %s"):format(server.title, failure)
	end
	table.sort(failures)
	error("cannot connect to NATS at " .. table.concat(failures, "; or at "), 0)
end

---It never yields.
function connection.look_for_servers()
	servers.learn_from(attempt.server)
end

---Makes the next `ensure` try another server.
---@param why string
function connection.abandon(why)
	outage = outage or why
end

---@return number seconds how long an answer may take
function connection.timeout()
	return math.min(math.max(math.min(settings.lease / 4, 1), settings.lease / 8), MAX_TIMEOUT)
end

---Raises if no answer comes.
---@param subject string
---@param bytes string
---@param options { revision: string?, id: string?, may_be_slow: boolean? } with `may_be_slow`, a timeout does
---not abandon the connection
---@return string? answer nil if the request had no responders
function connection.request(subject, bytes, options)
	if outage then error(outage, 0) end
	last_number = last_number + 1
	local reply_to, request, asked_on = connection.inbox .. last_number, {}, attempt
	pending[reply_to] = request
	bus.publish(subject, bytes, reply_to, options.revision, options.id)
	time.sleep(connection.timeout(), request)
	pending[reply_to] = nil
	if request.is_answered then return request.bytes end
	if asked_on == attempt and not options.may_be_slow then connection.abandon(connection.NO_ANSWER) end
	error(outage or connection.NO_ANSWER, 0)
end

return connection
