-- Counts the coins in the database of a stopped arena: in purses, spent on items, and in letters that wait.
local skynet = require "skynet"
local db = require "skyloom.db"
local storage = require "skyloom.internal.db.storage"
local values = require "skyloom.internal.wire.values"
local rules = require "rules"

local PAGE = 10000

local function each_row(table_name, column, visit)
	local sql, last = ("SELECT id, %s AS value FROM %s WHERE id > ? ORDER BY id LIMIT ?"):format(column, table_name), 0
	repeat
		local rows = db.query(sql, last, PAGE)
		for _, row in ipairs(rows) do
			last = row.id
			visit(row.value)
		end
	until #rows < PAGE
end

skynet.start(function()
	local players, coins = 0, 0
	each_row("skyloom_players", "id", function(id)
		local _, bytes = assert(storage.try("stored_state", id))
		local state = bytes and values.decode(bytes)
			or { coins = math.tointeger(skynet.getenv "starting_coins"), items = {} }
		players, coins = players + 1, coins + state.coins
		for _, item in ipairs(rules.shop) do coins = coins + (state.items[item.id] and item.price or 0) end
	end)
	each_row("skyloom_mail", "body", function(body) coins = coins + (values.decode(body).coins or 0) end)
	skynet.error(("%d players have had %d coins"):format(players, coins))
end)
