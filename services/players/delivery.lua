-- One letter in the hands of its handler. What the handler does stays provisional, so that it can be undone.
local skynet = require "skynet"
local logins = require "skyloom.internal.gateway.logins"
local time = require "skyloom.internal.kit.time"

---@alias skyloom.Fate "kept"|"undone"

---@class skyloom.Delivery
---@field player skyloom.Player
---@field record skyloom.Record
---@field letter? integer until it has been consumed
---@field thread thread the handler's
---@field waiters { fate: skyloom.Fate? }[]
---@field state table
---@field contents table<table, table> what each table in the state held
---@field posts (integer|string)[]
---@field pushes string[] encoded
local Delivery = {}
Delivery.__index = Delivery

---@param value table
---@param contents table<table, table>
local function remember(value, contents)
	local copy = {}
	contents[value] = copy
	for key, item in next, value do
		copy[key] = item
		if type(item) == "table" and not contents[item] then remember(item, contents) end
	end
end

---@param player skyloom.Player
---@param record skyloom.Record
---@param letter integer
---@return skyloom.Delivery
function Delivery.begin(player, record, letter)
	local delivery = setmetatable({ player = player, record = record, letter = letter }, Delivery)
	delivery.thread = coroutine.running()
	delivery:checkpoint()
	return delivery
end

---Sets the point that `undo` goes back to.
function Delivery:checkpoint()
	self.state, self.contents, self.posts, self.pushes, self.waiters = self.player.state, {}, {}, {}, {}
	remember(self.state, self.contents)
end

---Waits to hear what becomes of the changes so far. Not from the handler.
---@param seconds number
---@return skyloom.Fate? fate nil if the time ran out
function Delivery:await(seconds)
	local waiter = {}
	table.insert(self.waiters, waiter)
	time.sleep(seconds, waiter)
	return waiter.fate
end

---@private
---@param fate skyloom.Fate
function Delivery:announce(fate)
	for _, waiter in ipairs(self.waiters) do
		waiter.fate = fate
		skynet.wakeup(waiter)
	end
end

---@param posts (integer|string)[]
function Delivery:post(posts)
	table.move(posts, 1, #posts, #self.posts + 1, self.posts)
end

---@param name string
---@param data any
function Delivery:push(name, data)
	table.insert(self.pushes, logins.encode_push(name, data))
end

---Consumes the letter, and lets the posts and pushes so far go.
function Delivery:keep()
	if self.letter then self.record:consume(self.letter) end
	self.letter = nil
	if self.posts[1] then self.record:post(self.posts) end
	for _, body in ipairs(self.pushes) do logins.send_push(self.record.id, body) end
	self:announce "kept"
end

---Restores the state in place, so that references into it and metatables on it stay good.
function Delivery:undo()
	self.player.state = self.state
	for value, copy in next, self.contents do
		for key in next, value do
			if copy[key] == nil then rawset(value, key, nil) end
		end
		for key, item in next, copy do
			rawset(value, key, item)
		end
	end
	self:announce "undone"
end

return Delivery
