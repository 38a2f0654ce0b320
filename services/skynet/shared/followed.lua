-- The tables of `sharedata` and `datasheet`, which a service reads through views that follow each update.
local skynet = require "skynet"
local Tables = require "skyloom.internal.skynet.shared.tables"
local store = require "skyloom.internal.skynet.shared.store"
local views = require "skyloom.internal.skynet.shared.views"

---@class skyloom.internal.Follower
---@field frozen table the version that the views show
---@field view table of its root

---@class skyloom.internal.FollowedTables
---@field tables skyloom.internal.SharedTables
---@field private followers table<string, skyloom.internal.Follower>
local Followed = {}
Followed.__index = Followed

---@param kind string
---@return skyloom.internal.FollowedTables
function Followed.new(kind) return setmetatable({ tables = Tables.new(kind), followers = {} }, Followed) end

---Once a name is freed, its views stay as they are for good.
---@private
---@param name string
function Followed:catch_up(name)
	local follower = self.followers[name]
	local frozen = follower and self.tables:open(name)
	if not frozen then
		self.followers[name] = nil
	elseif frozen ~= follower.frozen then
		views.turn(follower.view, frozen)
		follower.frozen = frozen
	end
end

---@private
---@param name string
---@param follower skyloom.internal.Follower
function Followed:follow(name, follower)
	while self.followers[name] == follower do
		store.await_change(self.tables:key(name), follower.frozen)
		self:catch_up(name)
	end
end

---As that of `SharedTables`. This service sees the change at once.
---@param name string
---@param replaces boolean
---@param make fun(...): table?, skyloom.internal.SharedOrigin?
---@return boolean published
function Followed:publish(name, replaces, make, ...)
	if not self.tables:publish(name, replaces, make, ...) then return false end
	self:catch_up(name)
	return true
end

---@param name string
---@return table? view nil if the name holds nothing
function Followed:query(name)
	if not self.followers[name] then
		local frozen = self.tables:open(name)
		if not frozen then return nil end
		self.followers[name] = { frozen = frozen, view = views.new(frozen) }
		skynet.fork(self.follow, self, name, self.followers[name])
	end
	return self.followers[name].view
end

return Followed
