-- The gateway's limits, with their defaults. The table in docs/gateway.md says what each one bounds.
local check_options = require "skyloom.internal.kit.options"

local KIB, MIB, DAY = 1 << 10, 1 << 20, 86400

---A limit that ends in `_seconds` or `_timeout` is in seconds, and may have a fraction.
---@class skyloom.Limits
local values = {
	message_bytes = 256 * KIB,
	nesting = 32,
	message_values = 100000,
	login_values = 2000,
	values_per_second = 200000,
	value_burst = 400000,
	requests_per_second = 1000,
	request_burst = 2000,
	flood = 10000,
	bytes_per_second = 2 * MIB,
	byte_burst = 4 * MIB,
	requests_waiting = 128,
	waiting_bytes = 256 * KIB,
	unsent_bytes = 4 * MIB,
	connections = 100000,
	connections_per_address = 2000,
	tls_handshakes_per_second = 100,
	handshake_timeout = 10,
	login_timeout = 60,
	idle_timeout = 90,
	kept_pushes = 1024,
	kept_push_bytes = 256 * KIB,
	kept_replies = 128,
	kept_reply_bytes = 128 * KIB,
	guesses_per_name = 10,
	guesses_per_address = 100,
	accounts_per_address = 3000,
	throttle_seconds = 600,
	token_seconds = 365 * DAY,
	logins_at_once = 64,
	logins_waiting = 10000,
	passwords_waiting = 128,
	queue_timeout = 10,
	groups_per_player = 256,
	http_requests = 1024,
	http_requests_per_address = 256,
	hook_timeout = 30,
}

local MAX = 1000000000
local MAX_OF = { nesting = 100 }

local limits = { values = values }

---@param name string
---@param value number
local function check(name, value)
	local max, is_time = MAX_OF[name] or MAX, name:find "_seconds$" or name:find "_timeout$"
	if not (value > 0 and value <= max and (is_time or value % 1 == 0)) then
		local kind = is_time and "a number above 0, up to" or "an integer from 1 to"
		error(('the limit "%s" must be %s %d, not %s'):format(name, kind, max, value), 0)
	end
end

---Raises, and changes nothing, at a bad name or value.
---@param given table<string, number>
function limits.set(given)
	local types = {}
	for name in pairs(values) do
		types[name] = "number"
	end
	check_options('"limits" in gateway.open', given, types)
	for name, value in pairs(given) do
		check(name, value)
	end
	for name, value in pairs(given) do
		values[name] = value
	end
end

return limits
