-- A player's stored data. Its state, posted letters and consumed letters are saved together as one snapshot.
-- Snapshots are sent one at a time, in order.
local Latch = require "skyloom.internal.kit.latch"
local logger = require "skyloom.internal.api.logger"
local storage = require "skyloom.internal.db.storage"
local values = require "skyloom.internal.wire.values"

---@class skyloom.Snapshot
---@field revision integer
---@field version integer
---@field state string
---@field posts (integer|string)[] each letter's recipient, name and body in turn
---@field consumed integer[]

---@class skyloom.Record
---@field id integer
---@field epoch integer identifies this load; the database accepts snapshots only from the latest load
---@field version integer how many of the game's upgrades the state has had
---@field revision integer of the latest snapshot
---@field stored integer the revision that the database has confirmed
---@field mailed? integer the last confirmed revision with letters, which the database must still have
---@field state? string the state in the latest snapshot
---@field posts? (integer|string)[] made since then
---@field consumed? integer[] since then
---@field seen? table<integer, true> the letters that have been handled, and may still be in the database
---@field sent? skyloom.Snapshot it may be stored although it was not confirmed, so it is sent again unchanged
---@field unsent? skyloom.Snapshot later snapshots are merged into it
---@field sending? skyloom.Latch opens when the snapshot being sent is done, even if its sender is killed
---@field failure? string why the last one failed
---@field lost? boolean the player has been loaded elsewhere, or the database has been set back
local Record = {}
Record.__index = Record

---@param list table
---@param items? table
local function append(list, items)
	if items then table.move(items, 1, #items, #list + 1, list) end
end

---@alias skyloom.Upgrade fun(state: table): table?

---Takes ownership of the player. Raises if the state is damaged or cannot be brought up to date.
---@param id integer
---@param upgrades skyloom.Upgrade[]
---@return skyloom.Record? record nil if the database fails
---@return any state nil for a player that has never been saved; with no record, the cause
function Record.load(id, upgrades)
	local ok, epoch, version, bytes = storage.try("load_player", id)
	if not ok then return nil, epoch end
	local record = setmetatable({ id = id, epoch = epoch, version = #upgrades, revision = 0, stored = 0 }, Record)
	if not bytes then return record end
	if version > #upgrades then
		error(('its state has had %d "upgrades", and this code has %d (run newer code)'):format(version, #upgrades), 0)
	end
	local state = values.decode(bytes)
	-- Encode it again, because the order of a table's keys differs from one VM to the next.
	record.state = Record.encode(state)
	record.version = version
	return record, record:upgrade(state, upgrades)
end

---Applies the upgrades that the state has not had. If one fails, raises and leaves the version unchanged.
---@param state table
---@param upgrades skyloom.Upgrade[]
---@return table state
function Record:upgrade(state, upgrades)
	local version = self.version
	while version < #upgrades do
		version = version + 1
		local done, result = xpcall(upgrades[version], logger.traceback, state)
		if not done then error(("upgrade %d failed: %s"):format(version, result), 0) end
		state = result or state
		Record.encode(state)
	end
	if version > self.version then self.version, self.state = version, nil end
	return state
end

---Raises, with the path, at a value that cannot be stored.
---@param state any
---@param previous? string the likely result, which is reused if it matches
---@return string
function Record.encode(state, previous)
	if type(state) ~= "table" then error(("the state is a %s, not a table"):format(type(state)), 0) end
	return values.encode("state", state, previous)
end

---@param posts (integer|string)[]
function Record:post(posts)
	self.posts = self.posts or {}
	append(self.posts, posts)
end

---Reads some of the letters that this load has not seen yet, oldest first. One call at a time.
---@return skyloom.Letter[]? letters
---@return boolean|string more whether there may be more, or the reason for a failure
function Record:read_mail()
	local known = {}
	for letter in pairs(self.seen or {}) do
		known[#known + 1] = letter
	end
	local ok, letters, more = storage.try("read_mail", self.id, known)
	if not ok then return nil, letters end
	return letters, more
end

---@param letter integer
function Record:mark_seen(letter)
	self.seen = self.seen or {}
	self.seen[letter] = true
end

---@param letter integer
function Record:consume(letter)
	self.consumed = self.consumed or {}
	table.insert(self.consumed, letter)
end

---Takes a snapshot, unless nothing has changed. It never yields.
---@param state string from `encode`
function Record:snapshot(state)
	if state == self.state and not self.posts and not self.consumed then return end
	local snapshot = self.unsent or { posts = {}, consumed = {} }
	self.revision = self.revision + 1
	snapshot.revision, snapshot.version, snapshot.state = self.revision, self.version, state
	append(snapshot.posts, self.posts)
	append(snapshot.consumed, self.consumed)
	self.unsent, self.state, self.posts, self.consumed = snapshot, state, nil, nil
end

---@return boolean
function Record:is_stored()
	return self.stored == self.revision
end

---@private
function Record:send()
	local sent = assert(self.sent or self.unsent)
	local sending <close> = Latch()
	if sent == self.unsent then self.unsent = nil end
	self.sent, self.sending = sent, sending
	local ok, owner = storage.try(
		"save_player", self.id, self.epoch, sent.revision, sent.version, sent.state, sent.posts, sent.consumed, self.mailed
	)
	self.sending = nil
	if not ok then
		self.failure = owner
	elseif not owner then
		self.failure, self.lost = "it has been loaded elsewhere, or the database has been set back", true
	else
		self.stored, self.sent, self.failure = sent.revision, nil, nil
		if sent.posts[1] or sent.consumed[1] then self.mailed = sent.revision end
		for _, letter in ipairs(sent.consumed) do
			self.seen[letter] = nil
		end
	end
end

---Waits until every snapshot so far is stored. After a failure they are kept, for the next call.
---@return boolean ok
---@return string? failure
function Record:commit()
	local revision = self.revision
	while self.stored < revision do
		if self.sending and not self.sending.is_open then
			storage.await(self.sending.await, self.sending)
		else
			self:send()
		end
		if self.stored < revision and self.failure then return false, self.failure end
	end
	return true
end

return Record
