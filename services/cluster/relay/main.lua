-- The service skyloom.relay: it acts on this node's players for the services of other nodes.
local skynet = require "skynet"
local bus = require "skyloom.internal.cluster.bus"
local db_service = require "skyloom.internal.db.db_service"
local groups = require "skyloom.internal.gateway.groups"
local logins = require "skyloom.internal.gateway.logins"
local routes = require "skyloom.internal.cluster.routes"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"

local command = require "skyloom.internal.cluster.relay.remote_players"
command.join, command.leave, command.members = groups.join, groups.leave, groups.members
command.push, command.broadcast = logins.send_push, groups.send_push
command.push_if_lost = require "skyloom.internal.cluster.relay.fallback_pushes"

---@param players integer[]
---@param find fun(player: integer): integer? the service to notify of that player's letters
---@param notice string
local function announce(players, find, notice)
	local lists = {}
	for _, player in ipairs(players) do
		local address = find(player)
		if address then
			lists[address] = lists[address] or {}
			table.insert(lists[address], player)
		end
	end
	for address, list in pairs(lists) do
		skynet.send(address, "lua", notice, list)
	end
end

---From this node's db service.
function command.mail(players)
	announce(players, function(player) return routes.to_player(player, "skyloom.relay") end, "remote_mail")
end

function command.remote_mail(players)
	announce(players, bus.agent_of, "mail")
end

service.start {
	commands = command,
	on_start = function()
		db_service.watch_mail()
		services.add_name("skyloom.relay", skynet.self())
	end,
}
