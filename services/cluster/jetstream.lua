-- JetStream's API, and the stream that holds the leases. Each function waits, and raises if NATS does not answer.
local json = require "skyloom.json"
local log = require "skyloom.log"
local time = require "skyloom.internal.kit.time"
local connection = require "skyloom.internal.cluster.connection"
local settings = require "skyloom.internal.cluster.settings"

local NO_PEERS, STREAM_EXISTS, NO_STREAM, NOT_CLUSTERED = 10005, 10058, 10059, 10074
local STATUS_UNAVAILABLE = 503
-- Two copies would need both their servers, and so be worse than one.
local USUAL_REPLICAS = 3
-- Servers that have just chosen a leader take a moment to count each other.
local PEER_SECONDS = 3

local jetstream = { UNAVAILABLE = "JetStream is not available", SUBJECTS = settings.prefix .. ".lease." }

---@type number? since when requests have had no responders
local unheard_since
---@type number? since when the stream has had too few servers to be created
local short_since
local lacks_replicas = false

---@param failure string
---@return boolean is_transient whether a server that is only busy could cause it
function jetstream.is_transient(failure)
	return (failure:find(connection.NO_ANSWER, 1, true) or failure:find(jetstream.UNAVAILABLE, 1, true)) ~= nil
end

---@param subject string
---@param bytes string
---@param expected_errors table<integer, true> any other raises
---@param options? table for `connection.request`
---@return table answer, integer? error_code
function jetstream.ask(subject, bytes, expected_errors, options)
	local text = connection.request(subject, bytes, options or {})
	unheard_since = not text and (unheard_since or time.now()) or nil
	if not text then
		local failure = jetstream.UNAVAILABLE .. " (if it is not choosing a leader, start nats-server with --jetstream)"
		-- This server may be cut off from the others.
		if time.now() - unheard_since >= connection.timeout() then
			unheard_since = nil
			connection.abandon(failure)
		end
		error(failure, 0)
	end
	local answer = json.decode(text)
	local code = answer.error and answer.error.err_code
	if not answer.error or expected_errors[code] then return answer, code end
	local is_unready = answer.error.code == STATUS_UNAVAILABLE or code == NO_PEERS
	error(("%s: %s"):format(is_unready and jetstream.UNAVAILABLE or "JetStream refuses", answer.error.description), 0)
end

---@param operation string
---@param arguments table
---@param expected_errors table<integer, true>
---@param options? table
---@return table answer, integer? error_code
function jetstream.ask_stream(operation, arguments, expected_errors, options)
	local subject = ("$JS.API.STREAM.%s.%s"):format(operation, settings.stream)
	return jetstream.ask(subject, json.encode(arguments), expected_errors, options)
end

---@param replicas integer
---@param may_be_too_many? boolean
---@return integer? error_code
local function create(replicas, may_be_too_many)
	local config = { name = settings.stream, subjects = { jetstream.SUBJECTS .. ">" }, storage = "file" }
	config.max_msgs_per_subject, config.num_replicas = 1, replicas
	local expected = { [STREAM_EXISTS] = true, [NO_PEERS] = may_be_too_many, [NOT_CLUSTERED] = may_be_too_many }
	return (select(2, jetstream.ask_stream("CREATE", config, expected)))
end

local function create_with_most_replicas()
	local code = create(settings.replicas or USUAL_REPLICAS, not settings.replicas or nil)
	if code == NO_PEERS then
		settings.expect_elections()
		short_since = short_since or time.now()
		if time.now() - short_since < PEER_SECONDS then return time.sleep(0.1) end
	end
	if code == NO_PEERS or code == NOT_CLUSTERED then create(1) end
end

---@param info table the answer to STREAM.INFO
local function add_replicas(info)
	local is_clustered = info.cluster ~= nil and info.cluster.name ~= nil
	if is_clustered then settings.expect_elections() end
	local config, wanted = info.config, settings.replicas or is_clustered and USUAL_REPLICAS or 1
	local kept = config.num_replicas
	lacks_replicas = kept < wanted and is_clustered
	if kept >= wanted then return end
	config.num_replicas = wanted
	---@type boolean, any
	local is_done, failure = false, "this NATS is a single server"
	if is_clustered then is_done, failure = pcall(jetstream.ask_stream, "UPDATE", config, {}, { may_be_slow = true }) end
	if is_done then
		lacks_replicas = false
		connection.look_for_servers()
		return log.info("the leases have more copies", { copies = wanted })
	end
	connection.warn_once(("the stream %s keeps %d of %d copies of the leases: %s")
		:format(settings.stream, kept, wanted, failure))
end

---Creates the stream if there is none.
---@return table info the answer to STREAM.INFO, with the nodes' keys
function jetstream.open()
	local arguments = { subjects_filter = jetstream.SUBJECTS .. "node.*" }
	local info, code = jetstream.ask_stream("INFO", arguments, { [NO_STREAM] = true })
	if not code then return info end
	create_with_most_replicas()
	return jetstream.open()
end

---Gives the stream as many copies as it should have, if there are servers for them.
function jetstream.replicate()
	add_replicas(jetstream.open())
end

---Tries that again, in case more servers have joined.
function jetstream.replicate_if_short()
	if lacks_replicas then add_replicas((jetstream.ask_stream("INFO", {}, {}, { may_be_slow = true }))) end
end

return jetstream
