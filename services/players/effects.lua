-- A player's effects since its last commit: writes to the state, letters, and replies and pushes. They are a unit's if
-- one is running. Otherwise they are strays, such as a timer's, and commit alone when the present message is over.
local gate = require "skyloom.internal.players.gate"
local journal = require "skyloom.internal.vm.journal"
local logger = require "skyloom.internal.api.logger"
local saves = require "skyloom.internal.players.saves"
local upkeep = require "skyloom.internal.players.upkeep"
local values = require "skyloom.internal.wire.values"

local journal_size = journal.size

local effects = {}

---@type table<skyloom.Player, true> those that may have strays
effects.strays = {}

---@param slot skyloom.Slot
---@return boolean
function effects.are_pending(slot)
	return journal_size(slot.journal) > 0 or slot.posts ~= false or slot.outputs ~= false
end

---@param slot skyloom.Slot
local function note_stray(slot)
	effects.strays[slot.player] = true
	journal.note_stray()
end

---@param slot skyloom.Slot
---@param post skyloom.Posts
function effects.post(slot, post)
	if not slot.unit then note_stray(slot) end
	local posts = slot.posts
	-- Running out of memory must not leave a part of a letter.
	slot.posts = posts and journal.without_limit(table.move, post, 1, #post, #posts + 1, posts) or post
end

---@param slot skyloom.Slot
---@param output skyloom.Output
function effects.output(slot, output)
	if not slot.unit then note_stray(slot) end
	local outputs = slot.outputs
	if outputs then outputs[#outputs + 1] = output else slot.outputs = { output } end
end

---Raises, with the path, at a value that cannot be stored.
---@param slot skyloom.Slot
---@return string changes
---@return boolean is_whole
function effects.encode(slot)
	local changes, is_whole, state = "", false, slot.player.state
	if type(state) ~= "table" then error(("the state is a %s, not a table"):format(type(state)), 0) end
	if journal_size(slot.journal) > 0 then changes, is_whole = values.changes(slot.journal) end
	if not is_whole and slot.record:wants_whole(#changes) then return values.encode_state(state), true end
	return changes, is_whole
end

---@alias skyloom.Urgency "now"|"soon"|"behind" With "soon" a save waits for a tick, unless something else waits for the
--- save. With "behind" the outputs do not wait for it.

---Sends outputs on their way, after a commit.
---@param slot skyloom.Slot
---@param outputs? skyloom.Output[]|false
---@param urgency skyloom.Urgency
function effects.release(slot, outputs, urgency)
	local record = slot.record --[[@as skyloom.Record]]
	local revision, is_awaited = urgency == "behind" and 0 or record.revision, urgency == "now"
	if outputs then
		for index = 1, #outputs do
			if gate.pass(slot, outputs[index], revision) and revision > 0 then is_awaited = true end
		end
	end
	if is_awaited then return saves.flush(slot) end
	if record.stored < record.revision then upkeep.attend(slot) end
end

---@param slot skyloom.Slot
---@param urgency skyloom.Urgency
---@param letter? integer
local function commit(slot, urgency, letter)
	local changes, is_whole = effects.encode(slot)
	local posts, outputs = slot.posts, slot.outputs
	if changes ~= "" or posts or letter then slot.record:add(changes, is_whole, posts, letter) end
	journal.accept(slot.journal)
	slot.posts, slot.outputs = false, false
	effects.release(slot, outputs, posts and "now" or urgency)
end

---Makes the effects stand, and has them stored. It never yields. If it raises, they are still pending.
---@param slot skyloom.Slot
---@param urgency skyloom.Urgency
---@param letter? integer one that they consume
function effects.commit(slot, urgency, letter) return journal.without_limit(commit, slot, urgency, letter) end

---@alias skyloom.Savepoint { writes: integer, posts: integer, outputs: integer }

---@param slot skyloom.Slot
---@return skyloom.Savepoint
function effects.savepoint(slot)
	return { writes = journal.savepoint(slot.journal), posts = #(slot.posts or ""), outputs = #(slot.outputs or "") }
end

---@param list table|false
---@param length integer
---@return table|false list
local function truncated(list, length)
	if not list or length == 0 then return false end
	for index = #list, length + 1, -1 do list[index] = nil end
	list.undoes = (list.undoes or 0) + 1
	return list
end

---@param slot skyloom.Slot
---@param savepoint? skyloom.Savepoint
function effects.undo(slot, savepoint)
	journal.undo(slot.journal, savepoint and savepoint.writes)
	journal.accept(slot.journal) -- if no write is left, this lets go of the tables that came with them
	slot.posts = truncated(slot.posts, savepoint and savepoint.posts or 0)
	slot.outputs = truncated(slot.outputs, savepoint and savepoint.outputs or 0)
end

---Commits what no unit is responsible for, or undoes it if it cannot be stored.
---@param slot skyloom.Slot
---@param savepoint? skyloom.Savepoint the effects up to there stand in any case
function effects.commit_strays(slot, savepoint)
	local ok, failure = pcall(effects.commit, slot, "soon")
	if ok then return end
	effects.undo(slot, savepoint)
	if savepoint then effects.commit(slot, "soon") end
	logger.error(("a timer's or a fork's change to player %d is undone: %s"):format(slot.id, failure))
end

return effects
