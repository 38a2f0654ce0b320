-- A service of the game's that calls skyloom.rooms for others, at once or one call at a time.
local rooms = require "skyloom.rooms"
local in_turn = require "skynet.queue"()

local command = {}

function command.run(name, ...) return rooms[name](...) end

function command.in_turn(name, ...) return in_turn(pcall, rooms[name], ...) end

require("skyloom.service").start { name = ".usher", commands = command }
