-- Another agent for serve_game.lua.
-- A dig changes one of the player's `size` items, or with no size a key that all players share.
local skynet = require "skynet"
local agent = require "skyloom.agent"
local db = require "skyloom.db"

local size = tonumber(skynet.getenv "size")
local state = { gold = 0, items = {} }
for slot = 1, size or 0 do
	state.items[slot] = { id = 100000 + slot, count = 1, bound = true }
end

local function dig(player)
	if size then
		local item = player.state.items[math.random(size)]
		item.count = item.count + 1
	else
		db.set("dug", (db.get "dug" or 0) + 1)
	end
	player.state.gold = player.state.gold + 1
	return { gold = player.state.gold }
end

agent.start { state = state, commands = { dig = dig } }
