local agent = require "skyloom.agent"
local db = require "skyloom.db"
local log = require "skyloom.log"
local rooms = require "skyloom.rooms"
local timer = require "skyloom.timer"

local command = {}

function command.now() return timer.now() end

function command.echo(player, args) player:push("echo", args.value) end

function command.store(_, args) db.set("stored", args.value) end

function command.complain() log.error "a complaint" end

function command.play(player) rooms.join_any(player.id, "noise") end

agent.start { state = {}, commands = command }
