local agent = require "skyloom.agent"
local gateway = require "skyloom.gateway"
local timer = require "skyloom.timer"

local command = {}

function command.claim(player)
	local today = os.time() // 86400
	if player.state.day == today then agent.refuse("too_soon", "come back tomorrow") end
	player.state.day, player.state.gold = today, player.state.gold + 5
	return player.state.gold
end

function command.remind(player, args)
	timer.after(args.seconds, function() gateway.push(player.id, "reminder", args.text) end)
end

agent.start { state = { gold = 0 }, commands = command }
