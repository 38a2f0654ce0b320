-- What the dashboard can ask for. Each command takes the request's JSON and the client's address, and returns a table
-- or raises a message for the operator.
local skynet = require "skynet"
local control = require "skyloom.internal.kit.control"
local json = require "skyloom.json"
local node_state = require "skyloom.internal.api.node_state"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"
local stats = require "skyloom.internal.operations.admin.stats"
local history = require "skyloom.internal.operations.admin.history"
local profile = require "skyloom.internal.operations.admin.profile"
local inspector = require "skyloom.internal.operations.admin.inspector"

local PLAYERS = "skyloom.internal.operations.admin.players"
local MAX_PROFILE_SECONDS = 60
local MAX_ROOMS = 200

---@type table<string, fun(args: table, operator: string): table>
local commands = {}

---@param args table
---@param name string
---@param wanted "string"|"number"|"integer"
---@param default? any
---@return any
local function field(args, name, wanted, default)
	local value = args[name]
	if value == nil then value = default end
	if type(value) == wanted or math.type(value) == wanted then return value end
	error(('"%s" must be %s %s'):format(name, wanted == "integer" and "an" or "a", wanted), 0)
end

---For a module that checks only once whether the node is in a cluster: this service starts before the node joins.
---@param name string
---@return any module
local function require_once_joined(name)
	if stats.state() == "starting" and skynet.getenv "cluster" and not node_state.cluster_node() then
		error("the node is still starting", 0)
	end
	return (require(name))
end

function commands.state()
	local name = node_state.cluster_node()
	return { state = stats.state(), started = skynet.starttime(), run = history.RUN, name = name }
end

function commands.history(args)
	return history.since(args.run, field(args, "after", "integer", 0))
end

function commands.services(args)
	return inspector.list(args.order or "cpu", field(args, "filter", "string", ""), args.service)
end

function commands.waiting(args)
	return inspector.waiting(field(args, "service", "integer"))
end

function commands.profile(args)
	local address, seconds = field(args, "service", "integer"), field(args, "seconds", "number")
	if not (seconds > 0 and seconds <= MAX_PROFILE_SECONDS) then
		error(("a profile takes up to %d seconds"):format(MAX_PROFILE_SECONDS), 0)
	end
	inspector.expect_lua(address)
	return profile(address, seconds)
end

function commands.errors(args)
	local recent = stats.log(args.service and field(args, "service", "integer"))
		or error("the node's own logger is not in use, or does not answer", 0)
	local rows, all = json.array(recent.entries), services.list()
	for _, row in ipairs(rows) do
		local address = tonumber(string.sub(row.service, 2), 16)
		row.id, row.service = ("%d %d"):format(history.RUN, row.id), inspector.reference(all, address)
	end
	return rows
end

function commands.rooms()
	local directory = inspector.find "skyloom.rooms"
	if not directory then return { rows = json.array(), total = 0 } end
	local rows, total = inspector.call(directory, "lua", "overview", MAX_ROOMS)
	return { rows = json.array(rows), total = total }
end

function commands.nodes()
	local cluster = require_once_joined "skyloom.cluster"
	local rows = json.array()
	for index, node in ipairs(service.within(inspector.TIMEOUT, cluster.nodes)) do
		local roles, is_this = json.array(), node.name == cluster.name()
		for role in pairs(node.roles) do roles[#roles + 1] = role end
		table.sort(roles)
		local state = is_this and stats.state() or node.draining and "draining" or "up"
		rows[index] = { name = node.name, roles = roles, state = state, is_this = is_this }
	end
	return rows
end

function commands.players(args)
	return require_once_joined(PLAYERS).find(field(args, "query", "string", ""))
end

function commands.player(args)
	return require_once_joined(PLAYERS).inspect(field(args, "player", "integer"))
end

function commands.player_state(args)
	local id, from = field(args, "player", "integer"), field(args, "from", "integer", 0)
	return require_once_joined(PLAYERS).state_part(id, args.path or {}, from)
end

for _, action in ipairs { "kick", "ban", "unban" } do
	commands[action] = function(args, operator)
		local id, reason = field(args, "player", "integer"), field(args, "reason", "string", "")
		return require_once_joined(PLAYERS)[action](id, { reason = reason, seconds = args.seconds, by = operator })
	end
end

function commands.reload(args)
	local succeeded, report = control("reload", { dry_run = tostring(args.dry_run == true) })
	return { succeeded = succeeded, report = report }
end

return commands
