-- Decides each value three ways. What the edit has not changed stays. What it has changed is taken, unless the program
-- has changed it too.
local Graph = require "skyloom.internal.reload.graph"
local Pairing = require "skyloom.internal.reload.pairing"
local heap = require "skyloom.internal.reload.heap"

local IS_OBJECT = Graph.IS_OBJECT
local LONGEST_TEXT_SHOWN = 40

---@class skyloom.reload.Write
---@field set function called as `set(holder, key, value)`
---@field holder any
---@field key any
---@field value any

---@class skyloom.reload.Merge
---@field writes skyloom.reload.Write[]
---@field private twins skyloom.reload.Twins
---@field private report skyloom.reload.Report
local Merge = {}
Merge.__index = Merge

---@return boolean
local function is_equal(one, other)
	if type(one) ~= "number" or type(other) ~= "number" then return rawequal(one, other) end
	return math.type(one) == math.type(other) and (one == other or one ~= one and other ~= other)
end

---@param value any
---@return string
local function show(value)
	if IS_OBJECT[type(value)] then return "a " .. type(value) end
	if type(value) ~= "string" then return tostring(value) end
	local cut = utf8.len(value) and utf8.offset(value, LONGEST_TEXT_SHOWN + 1) or LONGEST_TEXT_SHOWN + 1
	return ("%q"):format(cut <= #value and value:sub(1, cut - 1) .. "..." or value):gsub("\\\n", "\\n") .. ""
end

local function set_metatable(object, _, metatable) debug.setmetatable(object, metatable) end

---Whether the edit has left this value alone. What is inside a table is another matter.
---@return boolean
function Merge:is_unedited(old, new)
	if not IS_OBJECT[type(old)] then return is_equal(old, new) end
	local twins = self.twins
	if new == nil then return false end
	return rawequal(twins.to_new.twins[old], new) or rawequal(twins.old.real[old] or old, twins.new.real[new] or new)
end

---Whether the program has left this value alone.
---@param old any
---@param live any
---@param visited? table<table, true> if given, also all that is inside it and that the new files do not have
---@return boolean
function Merge:is_untouched(old, live, visited)
	if not IS_OBJECT[type(old)] then return is_equal(old, live) end
	local twins = self.twins
	if rawequal(twins.old.real[old] or old, live) then return true end
	if live == nil or not rawequal(twins.to_live.twins[old], live) then return false end
	if not visited or type(old) ~= "table" or visited[old] or twins.to_new.twins[old] or twins.old.unknowns[old] then
		return true
	end
	visited[old] = true
	local count = 0
	for key, value in next, old do
		count = count + 1
		if not self:is_untouched(value, rawget(live, twins.to_live.twins[key] or key), visited) then return false end
	end
	for _ in next, live do count = count - 1 end
	return count == 0
end

---@private
---@param parent any with `key`, it names the place
---@param key any
---@param write skyloom.reload.Write
function Merge:value(old, live, parent, key, write)
	local twins, new = self.twins, write.value
	local name = twins.to_live:name(parent, key)
	if self:is_untouched(old, live, {}) then
		self.writes[#self.writes + 1] = write
		if rawequal(twins.old.real[parent], package.loaded) and old == nil then return end
		if old == nil or new == nil then return self.report:change("%s is %s", name, old == nil and "new" or "gone") end
		self.report:change("%s: %s -> %s", name, show(old), show(new))
	elseif not (is_equal(new, live) or live ~= nil and rawequal(twins:live_twin(new), live)) then
		local text = "%s stays %s: the program has changed it, and so has the file, from %s to %s"
		self.report:note(text, name, show(live), show(old), show(new))
	end
end

---A value that is computed from the result of a skipped call cannot be computed again.
---@private
function Merge:check_formula(old, new, parent, key)
	local before, after = self.twins.old.unknowns[old], self.twins.new.unknowns[new]
	if before and after and before.text ~= after.text and not rawequal(after.call.result, new) then
		local text = "%s stays as it is: it comes from %s, which is not called again"
		self.report:note(text, self.twins.to_live:name(parent, key), after.call.name)
	end
end

---An edit to the making of a userdata, such as an LPeg pattern, leaves no difference that could be seen.
---@private
function Merge:check_userdata(old, new, parent, key)
	if type(old) ~= "userdata" or rawequal(old, new) or self.twins.old.real[old] then return end
	local name = self.twins.to_live:name(parent, key)
	local path = self.twins.job:path_of(name:match '^require%("(.-)"%)') or name:match "^(.-): "
	for _, edit in ipairs(self.twins.job.edits) do
		if edit.path == path and edit.has_changed(edit.new.main) then
			self.report:note("%s stays as it is, even if the edit was to it: a userdata cannot be compared", name)
		end
	end
end

---Whether the program has moved or dropped any of the rows that the edit has left alone, which have no twins.
---@param old table
---@param live table
---@param same table<any, any> their keys
---@return boolean
local function have_rows_moved(old, live, same)
	local missed, found = {}, {}
	for index = 1, rawlen(old) do
		local row, other = rawget(old, index), rawget(live, index)
		if same[index] and not heap.are_equal(row, other) then
			if type(other) ~= "table" then return true end
			local before, now = Pairing.plain_fields(row), Pairing.plain_fields(other)
			if before ~= now then missed[before], found[now] = true, true end
		end
	end
	for fields in pairs(missed) do
		if found[fields] then return true end
	end
	return false
end

---The items of a list depend on each other's places, so if both sides have changed it, it stays whole.
---@private
---@return integer length of the part that stays
function Merge:disputed_list(old, new, live)
	local old_length, new_length = rawlen(old), rawlen(new)
	local is_edited = old_length ~= new_length
	local is_touched = old_length ~= rawlen(live)
	if not (is_edited or is_touched) then return 0 end
	local same = self.twins.old.same_keys[old] or {}
	is_touched = is_touched or have_rows_moved(old, live, same)
	for index = 1, old_length do
		local item = rawget(old, index)
		-- It is a table by numbers, such as ids, and no list.
		if item == nil then return 0 end
		if not same[index] then
			is_edited = is_edited or not self:is_unedited(item, rawget(new, index))
			is_touched = is_touched or not self:is_untouched(item, rawget(live, index))
		end
	end
	local has_only_grown = old_length == new_length and rawlen(live) > old_length
	if not (is_edited and is_touched) or has_only_grown then return 0 end
	local name = self.twins.to_live:name(old, 1):gsub("%[1%]$", "")
	self.report:note("the list %s stays as it is: the program has changed it, and so has the file", name)
	return math.max(old_length, new_length)
end

---@private
---@param old table
---@param new table
---@param live table
function Merge:table(old, new, live)
	local twins = self.twins
	local to_new, to_live, is_stand_in = twins.to_new, twins.to_live, twins.job.old.stand_ins.names[old]
	local old_seen, new_seen = twins.old.seen, twins.new.seen
	local disputed = is_stand_in and 0 or self:disputed_list(old, new, live)

	local function field(key, live_key, before, after)
		if live_key == nil or math.type(key) == "integer" and key >= 1 and key <= disputed then return end
		local current = rawget(live, live_key)
		-- A stand-in holds only what the files have written over the library's own.
		if is_stand_in and after == nil then return end
		if is_stand_in and before == nil then before = current end
		self:value(before, current, old, key, { set = rawset, holder = live, key = live_key, value = after })
	end

	for key, before in next, old do
		local new_key, live_key = key, key
		if old_seen[key] then
			new_key = to_new.twins[key] or twins.job.new.stand_ins.of[twins.old.real[key] or old]
			live_key = twins.old.real[key] or to_live.twins[key]
		end
		local after = rawget(new, new_key)
		local is_plainly_same = rawequal(before, after) and type(before) ~= "number"
		if not (is_plainly_same or self:is_unedited(before, after)) then
			field(key, live_key, before, after)
		elseif twins.old.unknowns[before] then
			self:check_formula(before, after, old, key)
		elseif not is_plainly_same then
			self:check_userdata(before, after, old, key)
		end
	end
	for key, after in next, new do
		local old_key, live_key = key, key
		if new_seen[key] then
			old_key = to_new.origins[key] or twins.job.old.stand_ins.of[twins.new.real[key] or new]
			live_key = twins:live_twin(key) or key
		end
		if rawget(old, old_key) == nil then field(key, live_key, nil, after) end
	end

	local before, after = debug.getmetatable(old), debug.getmetatable(new)
	if not is_stand_in and not self:is_unedited(before, after) then
		local write = { set = set_metatable, holder = live, value = after }
		self:value(before, debug.getmetatable(live), old, Pairing.METATABLE, write)
	end
end

---@private
---@param old skyloom.reload.Cell
---@param new skyloom.reload.Cell
---@param live skyloom.reload.Cell
function Merge:cell(old, new, live)
	local name, before = debug.getupvalue(old.closure, old.index)
	local _, after = debug.getupvalue(new.closure, new.index)
	if self:is_unedited(before, after) then
		self:check_userdata(before, after, old.closure, name)
		return self:check_formula(before, after, old.closure, name)
	end
	local write = { set = debug.setupvalue, holder = live.closure, key = live.index, value = after }
	self:value(before, select(2, debug.getupvalue(live.closure, live.index)), old.closure, name, write)
end

---Whether the edit has changed something in this value that has no live twin to take the change.
---@param visited table<table, true>
---@return boolean
function Merge:is_lost(old, new, visited)
	local twins = self.twins
	if not self:is_unedited(old, new) then return true end
	if type(old) ~= "table" or visited[old] or twins.to_live.twins[old] ~= nil or not twins.old.seen[old] then
		return false
	end
	if twins.old.unedited[old] then return false end
	visited[old] = true
	for key, value in next, old do
		if not IS_OBJECT[type(key)] and self:is_lost(value, rawget(new, key), visited) then return true end
	end
	for key in next, new do
		if not IS_OBJECT[type(key)] and rawget(old, key) == nil then return true end
	end
	return false
end

---It changes nothing yet.
---@param twins skyloom.reload.Twins
---@param report skyloom.reload.Report
---@return skyloom.reload.Merge
function Merge.plan(twins, report)
	local self = setmetatable({ twins = twins, report = report, writes = {} }, Merge)
	for old, new in pairs(twins.to_new.twins) do
		local live = twins.to_live.twins[old]
		local is_merged = type(old) == "table" and not (twins.old.unknowns[old] or twins.old.unedited[old])
		if is_merged and type(live) == "table" then self:table(old, new, live) end
	end
	for id, pair in pairs(twins.to_new.cells) do
		local live = twins.to_live.cells[id]
		if live then self:cell(pair.from, pair.to, live.to) end
	end
	return self
end

return Merge
