local skynet = require "skynet"
local agent = require "skyloom.agent"
local db = require "skyloom.db"
local gateway = require "skyloom.gateway"

local command = {}

function command.look(player) return player.state end

function command.give(player, args)
	player.state.gold = player.state.gold - 1
	player:post(args.to, "gift", 1)
	player:save()
end

function command.dawdle(player)
	player.state.gold = 0
	skynet.sleep(100)
end

agent.start {
	state = { gold = 10, level = 1 },
	upgrades = {
		function(state) state.gold, state.coins = state.coins, nil end,
		function(state) state.gold = state.gold * 100 end,
	},
	commands = command,
	mail = { gift = function(player, gold) player.state.gold = player.state.gold + gold end },
	on_login = function(player) gateway.join(player.id, "all") end,
	on_logout = function() db.set("logged out", true) end,
}
