local rooms = require "skyloom.rooms"

local command = {}

function command.play(player)
	rooms.join_any("field", player.id)
end

require("skyloom.agent").start { commands = command }
