-- What the dashboard can ask for. Each command takes the request's JSON and the client's address, and gives a table or
-- raises a text for the operator.
local skynet = require "skynet"
local control = require "skyloom.internal.kit.control"
local json = require "skyloom.json"
local node_state = require "skyloom.internal.api.node_state"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"
local figures = require "skyloom.internal.operations.admin.figures"
local history = require "skyloom.internal.operations.admin.history"
local profile = require "skyloom.internal.operations.admin.profile"
local roster = require "skyloom.internal.operations.admin.roster"

local LONGEST_PROFILE = 60
local MOST_ROOMS = 200

---@type table<string, fun(arguments: table, operator: string): table>
local commands = {}

---@param arguments table
---@param name string
---@param wanted "string"|"number"|"integer"
---@param default? any
---@return any
local function take(arguments, name, wanted, default)
	local value = arguments[name]
	if value == nil then value = default end
	if type(value) == wanted or math.type(value) == wanted then return value end
	error(('"%s" must be %s %s'):format(name, wanted == "integer" and "an" or "a", wanted), 0)
end

---For a module that looks once whether the node is in a cluster, since this service starts before the node has joined.
---@param name string
---@return any module
local function require_once_joined(name)
	if figures.state() == "starting" and skynet.getenv "cluster" and not node_state.cluster_node() then
		error("the node is still starting", 0)
	end
	return (require(name))
end

function commands.state()
	local name = node_state.cluster_node()
	return { state = figures.state(), started = skynet.starttime(), run = history.RUN, name = name }
end

function commands.history(arguments)
	return history.since(arguments.run, take(arguments, "after", "integer", 0))
end

function commands.services(arguments)
	return roster.list(arguments.order or "cpu", take(arguments, "filter", "string", ""), arguments.service)
end

function commands.waiting(arguments)
	return roster.waiting(take(arguments, "service", "integer"))
end

function commands.profile(arguments)
	local address, seconds = take(arguments, "service", "integer"), take(arguments, "seconds", "number")
	if not (seconds > 0 and seconds <= LONGEST_PROFILE) then
		error(("a profile takes up to %d seconds"):format(LONGEST_PROFILE), 0)
	end
	roster.expect_lua(address)
	return profile(address, seconds)
end

function commands.errors(arguments)
	local recent = figures.log(arguments.service and take(arguments, "service", "integer"))
		or error("the node's own logger is not in use, or does not answer", 0)
	local rows, all = json.array(recent.troubles), services.list()
	for _, row in ipairs(rows) do
		local address = tonumber(string.sub(row.service, 2), 16)
		row.id, row.service = ("%d %d"):format(history.RUN, row.id), roster.mention(all, address)
	end
	return rows
end

function commands.rooms()
	local directory = roster.find "skyloom.rooms"
	if not directory then return { rows = json.array(), total = 0 } end
	local rows, total = roster.ask(directory, "lua", "overview", MOST_ROOMS)
	return { rows = json.array(rows), total = total }
end

function commands.nodes()
	local cluster = require_once_joined "skyloom.cluster"
	local rows = json.array()
	for index, node in ipairs(service.within(roster.ANSWER_SECONDS, cluster.nodes)) do
		local roles, is_this = json.array(), node.name == cluster.name()
		for role in pairs(node.roles) do roles[#roles + 1] = role end
		table.sort(roles)
		local state = is_this and figures.state() or node.draining and "draining" or "up"
		rows[index] = { name = node.name, roles = roles, state = state, is_this = is_this }
	end
	return rows
end

function commands.players(arguments)
	return require_once_joined("players").find(take(arguments, "query", "string", ""))
end

function commands.player(arguments)
	return require_once_joined("players").inspect(take(arguments, "player", "integer"))
end

function commands.player_state(arguments)
	local id, from = take(arguments, "player", "integer"), take(arguments, "from", "integer", 0)
	return require_once_joined("players").state_part(id, arguments.path or {}, from)
end

for _, action in ipairs { "kick", "ban", "unban" } do
	commands[action] = function(arguments, operator)
		local id, reason = take(arguments, "player", "integer"), take(arguments, "reason", "string", "")
		return require_once_joined("players")[action](id, { reason = reason, seconds = arguments.seconds, by = operator })
	end
end

function commands.reload(arguments)
	local succeeded, report = control("reload", { dry_run = tostring(arguments.dry_run == true) })
	return { succeeded = succeeded, report = report }
end

return commands
