-- The service skyloom.courier: it does for this node's players what the services of other nodes ask.
local skynet = require "skynet"
local bus = require "skyloom.internal.bus"
local db_service = require "skyloom.internal.db_service"
local groups = require "skyloom.internal.groups"
local logins = require "skyloom.internal.logins"
local roaming = require "skyloom.internal.cluster.roaming"
local service = require "skyloom.service"
local services = require "skyloom.internal.services"
local values = require "skyloom.internal.values"

local command = require "travellers"
command.join, command.leave, command.members = groups.join, groups.leave, groups.members
command.promise = require("promises").set

function command.push(player, name, data)
	logins.push(player, name, values.decode(data))
end

function command.push_reserved(player, name, data)
	logins.push_reserved(player, name, values.decode(data))
end

function command.broadcast(group, name, data, except)
	groups.broadcast(group, name, values.decode(data), except)
end

---@param players integer[]
---@param find fun(player: integer): integer? who is to be told of that player's letters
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
	announce(players, roaming.courier_of, "mail_from_afar")
end

function command.mail_from_afar(players)
	announce(players, bus.agent_of, "mail")
end

service.start {
	commands = command,
	on_start = function()
		db_service.watch_mail()
		services.add_name("skyloom.courier", skynet.self())
	end,
}
