-- A letter that is being handled. The handler's changes, posts and pushes are provisional, so that they can be undone.
local Latch = require "skyloom.internal.kit.latch"
local logins = require "skyloom.internal.gateway.logins"

---@class skyloom.Delivery
---@field player skyloom.Player
---@field record skyloom.Record
---@field letter? integer until it has been consumed
---@field thread thread the handler's
---@field decided skyloom.Latch opens with "kept" or "undone"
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
	self.state, self.contents, self.posts, self.pushes, self.decided = self.player.state, {}, {}, {}, Latch()
	remember(self.state, self.contents)
end

---Waits until the changes so far are kept or undone. The handler itself must not call it.
---@param seconds number
---@return "kept"|"undone"|nil outcome nil after a timeout
function Delivery:await(seconds)
	local decided = self.decided
	decided:await(seconds)
	return decided.value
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

---Consumes the letter, and releases the posts and pushes so far.
function Delivery:keep()
	if self.letter then self.record:consume(self.letter) end
	self.letter = nil
	if self.posts[1] then self.record:post(self.posts) end
	for _, body in ipairs(self.pushes) do logins.send_push(self.record.id, body) end
	self.decided:open "kept"
end

---Restores the state in place, so that references into it and metatables on it stay valid.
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
	self.decided:open "undone"
end

return Delivery
