-- What the database has of one player, and the commits that it has yet to get. They go as one save at a time, in order.
-- A stored state is a whole one, then chunks of changes, and then a short tail of changes that each save replaces.
local skynet = require "skynet"
local Latch = require "skyloom.internal.kit.latch"
local letters = require "skyloom.internal.db.letters"
local storage = require "skyloom.internal.db.storage"
local values = require "skyloom.internal.wire.values"

local MAX_STATE_BYTES = 16 << 20
local TAIL_BYTES = 256
-- Changes are folded into the state once they are as large as it is, and at least this large.
local LEAST_FOLDED_BYTES = 4096
local NONE = {}

---@class skyloom.Posts
---@field [integer] integer|string|false each letter's recipient, name, body and due time in turn
---@field undoes? integer how often it has been cut short

---Commits that are stored together.
---@class skyloom.Batch
---@field [integer] string changes to the state
---@field bytes integer their size
---@field whole? string the state that they start from, if it is not the stored one
---@field posts? skyloom.Posts
---@field consumed? integer[] letters

---The arguments of the operation `save_player`.
---@class skyloom.Save
---@field [integer] any
---@field batch skyloom.Batch

---@class skyloom.Record
---@field id integer
---@field epoch integer identifies this load; the database accepts saves only from the latest load
---@field version integer how many of the game's upgrades the state has had
---@field defaults? string the encoded set of the defaults that the state has been given
---@field revision integer counts this load's commits
---@field stored integer the revision that the database has confirmed
---@field shared integer the last one that letters or rows depend on, which the database must therefore still have
---@field tail string
---@field chunk_bytes integer
---@field size integer the state's, when it was last seen whole
---@field size_bound integer it cannot have grown past this
---@field needs_whole? boolean the stored state cannot be built on
---@field seen? table<integer, true> the letters that have been handled, and may still be in the database
---@field sent skyloom.Save|false it may be stored although it was not confirmed, so it is sent again unchanged
---@field unsent skyloom.Batch|false
---@field is_busy boolean a save is being sent, or a unit's transaction may yet make one
---@field idle? skyloom.Latch opens when that is over
---@field failure? string why the last save failed
---@field lost? boolean the player has been loaded elsewhere, or the database has been set back
local Record = {}
Record.__index = Record

---@param list? table
---@param items? table
---@return table? list
local function appended(list, items)
	if not items then return list end
	return table.move(items, 1, #items, list and #list + 1 or 1, list or {})
end

---@param batch? skyloom.Batch
---@param changes string
---@param is_whole boolean
---@param posts? skyloom.Posts|false
---@param letter? integer
---@return skyloom.Batch
local function extended(batch, changes, is_whole, posts, letter)
	if is_whole then
		batch = { bytes = 0, whole = changes, posts = batch and batch.posts, consumed = batch and batch.consumed }
	elseif batch then
		batch[#batch + 1], batch.bytes = changes, batch.bytes + #changes
	else
		batch = { changes, bytes = #changes }
	end
	if posts then batch.posts = appended(batch.posts, posts) end
	if letter then batch.consumed = appended(batch.consumed, { letter }) end
	return batch
end

---Takes ownership of the player.
---@param id integer
---@return skyloom.Record? record nil if the database fails
---@return string? state nil for a player that has never been saved; with no record, the cause
function Record.load(id)
	local ok, epoch, version, state, defaults, tail, chunk_bytes = storage.call("load_player", id)
	if not ok then return nil, epoch end
	local size = #(state or "")
	local record = { id = id, epoch = epoch, version = version, defaults = defaults, revision = 0, stored = 0, shared = 0 }
	record.tail, record.chunk_bytes, record.size, record.size_bound = tail, chunk_bytes, size, size
	record.sent, record.unsent, record.is_busy = false, false, false
	return setmetatable(record, Record), state
end

---Whether a commit should bring the whole state in place of its changes. Encoding that also checks the state's size.
---@param bytes integer the size of the changes
---@return boolean
function Record:wants_whole(bytes)
	if self.needs_whole or self.size_bound + bytes > MAX_STATE_BYTES then return true end
	if bytes > TAIL_BYTES and bytes > self.size // 2 then return true end
	local waiting = self.unsent and self.unsent.bytes or 0
	return waiting > LEAST_FOLDED_BYTES and waiting > self.size
end

---@private
---@param changes string
---@param is_whole boolean
function Record:count(changes, is_whole)
	self.revision = self.revision + 1
	if is_whole then
		self.size, self.size_bound, self.needs_whole = #changes, #changes, nil
	else
		self.size_bound = self.size_bound + #changes
	end
end

---Adds a commit to the next save.
---@param changes string
---@param is_whole boolean
---@param posts? skyloom.Posts|false
---@param letter? integer one that it consumes
function Record:add(changes, is_whole, posts, letter)
	self.unsent = extended(self.unsent, changes, is_whole, posts, letter)
	self:count(changes, is_whole)
end

---Nothing is sent until a commit has brought the whole state.
function Record:request_whole()
	self:add("", false)
	self.needs_whole = true
end

---@private
---@param batch skyloom.Batch
---@param revision integer
---@return skyloom.Save
function Record:plan(batch, revision)
	local whole = batch.whole
	local tail = (whole and "" or self.tail) .. (batch[2] and table.concat(batch) or batch[1] or "")
	local is_long = #tail > TAIL_BYTES
	-- Most commands change the same few numbers again, which then never leave the tail.
	if is_long and #tail < 4 * TAIL_BYTES then
		local compact = values.compact(tail)
		if #compact <= TAIL_BYTES // 2 then tail, is_long = compact, false end
	end
	if not (whole or is_long or batch.posts or batch.consumed) then
		return { self.id, self.epoch, revision, self.stored, tail, batch = batch }
	end
	return {
		self.id, self.epoch, revision, whole and self.shared or self.stored, is_long and "" or tail, is_long and tail,
		whole or false, self.version, whole and self.defaults or false, batch.posts or NONE, batch.consumed or NONE,
		batch = batch,
	}
end

---@private
function Record:fold()
	local ok, size = storage.call("fold_player", self.id)
	if ok and size then self.size = size end
end

---@private
---@param save skyloom.Save
function Record:confirm(save)
	self.stored, self.tail, self.failure = save[3], save[5], nil
	if not save[8] then return end
	local batch = save.batch
	self.chunk_bytes = (batch.whole and 0 or self.chunk_bytes) + #(save[6] or "")
	if batch.posts or batch.consumed then self.shared = self.stored end
	for _, letter in ipairs(batch.consumed or NONE) do
		self.seen[letter] = nil
	end
	if batch.posts then letters.announce(batch.posts) end
	if self.chunk_bytes > math.max(self.size, LEAST_FOLDED_BYTES) then
		self.chunk_bytes = 0
		skynet.fork(self.fold, self)
	end
end

---Returns the save for a unit's transaction, which has the unsent commits too. The record stays as it is.
---@param changes string
---@param is_whole boolean
---@param posts? skyloom.Posts|false
---@param letter? integer
---@return skyloom.Save
function Record:propose(changes, is_whole, posts, letter)
	local unsent = self.unsent
	local copy
	if unsent then
		copy = appended({ bytes = unsent.bytes, whole = unsent.whole }, unsent)
		copy.posts, copy.consumed = appended(nil, unsent.posts), appended(nil, unsent.consumed)
	end
	return self:plan(extended(copy, changes, is_whole, posts, letter), self.revision + 1)
end

---The transaction has committed the result of `propose`.
---@param save skyloom.Save
---@param changes string
---@param is_whole boolean
function Record:accept(save, changes, is_whole)
	self:count(changes, is_whole)
	self.unsent, self.shared = false, self.revision
	self:confirm(save)
end

---Waits until `is_busy` has ended.
function Record:await_idle()
	self.idle = self.idle or Latch()
	storage.await(self.idle.await, self.idle)
end

function Record:release()
	local idle = self.idle
	self.is_busy = false
	if not idle then return end
	self.idle = nil
	idle:open()
end

Record.__close = Record.release

---The database lacks changes that the save builds on, as after a failover. Its letters go with a whole state instead.
---@private
---@param batch skyloom.Batch
function Record:start_over(batch)
	local later = self.unsent or NONE
	self.unsent = { bytes = 0, posts = appended(batch.posts, later.posts) }
	self.unsent.consumed = appended(batch.consumed, later.consumed)
	self.sent, self.failure = false, nil
	self:request_whole()
end

---Sends the next save, and waits for the answer. Call it only if there is one, and the record is not busy.
function Record:send()
	if not self.sent then self.sent, self.unsent = self:plan(self.unsent, self.revision), false end
	local save = self.sent --[[@as skyloom.Save]]
	self.is_busy = true
	local _ <close> = self
	local ok, is_stored, found = storage.call("save_player", table.unpack(save))
	if not ok then
		self.failure = is_stored
	elseif is_stored then
		self.sent = false
		self:confirm(save)
	elseif found and found >= self.shared then
		self:start_over(save.batch)
	else
		self:lose "it has been loaded elsewhere, or the database has been set back"
	end
end

---@param reason string
function Record:lose(reason) self.failure, self.lost = reason, true end

---Reads some of the letters that are due and that this load has not seen, oldest first. One call at a time.
---@return skyloom.Letter[]? letters
---@return boolean|string more whether there may be more, or the reason for a failure
---@return number? seconds until the next one is due
function Record:read_mail()
	local known = {}
	for letter in pairs(self.seen or NONE) do
		known[#known + 1] = letter
	end
	local ok, found, more, seconds = storage.call("read_mail", self.id, known)
	if not ok then return nil, found end
	return found, more, seconds
end

---@param letter integer
---@param is_seen true? whether reads leave it out
function Record:set_seen(letter, is_seen)
	self.seen = self.seen or {}
	self.seen[letter] = is_seen
end

return Record
