-- The room directory interface: how the service skyloom.rooms reaches a room on any node. This is the implementation
-- for a single node; a cluster replaces it with services/cluster/plug_ins/room_directory.lua.
local outcome = require "skyloom.internal.kit.outcome"
local plug_in = require "skyloom.internal.kit.plug_in"

---@class skyloom.RoomDirectory
---@field commands table<string, function> the commands about this node's rooms, which main.lua defines
---@field node? string this node's name in the cluster
---@field find fun(key: string): skyloom.RoomInfo?
---@field of fun(player: integer): skyloom.RoomInfo?
---@field choose_room fun(kind: string, player: integer, tags: table?, tried: table<string, true>): skyloom.RoomChoice
---@field try_at_room fun(key: string, command: string, ...: any): boolean, any runs a command on that room's node
---@field room_at fun(source: integer, player?: integer): skyloom.CallingRoom? the room at an address of another node
---@field forward_move fun(name: string, player: integer, ...: any): boolean?, any runs that function of moves.lua if
--- another node has the player, and returns true and its result
---@field add_commands fun(is_closing: fun(): boolean) adds the commands that other nodes need

local commands = {}

local function nothing() end

local single_node = { room_at = nothing, forward_move = nothing, add_commands = nothing }

function single_node.try_at_room(key, name, ...) return outcome.encoded(commands[name], key, ...) end

---@type skyloom.RoomDirectory
local directory = plug_in("room_directory", setmetatable(single_node, { __index = commands }))
directory.commands = commands

return directory
