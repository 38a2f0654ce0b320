-- Two versions of one file. Each function is matched with its *twin*: the same function in the other version.
local skynet = require "skynet"
local bytecode = require "skyloom.internal.reload.bytecode"

---@class skyloom.reload.Version
---@field main skyloom.reload.Prototype
---@field all skyloom.reload.Prototype[]
---@field declared table<string, true> the names of its top-level locals
---@field by_dump table<string, skyloom.reload.Prototype>
---@field by_shape table<integer, skyloom.reload.Prototype|false> false if several have it

---@class skyloom.reload.Edit
---@field path string
---@field source string
---@field old skyloom.reload.Version
---@field new skyloom.reload.Version
local Edit = {}
Edit.__index = Edit

-- Ways to identify a function, tried in turn on the inner functions that have no twin yet. Those with the same mark are
-- paired in order, if both versions have equally many.
local MARKS = {
	function(prototype) return prototype.label .. " " .. prototype.shape end,
	function(prototype) return prototype.label end,
	function(prototype) return prototype.shape end,
	function(prototype) return prototype.kind end,
}

---@param outline string
---@return skyloom.reload.Version
local function read(outline)
	local all, declared = skynet.unpack(outline)
	local by_dump, by_shape = {}, {}
	for _, prototype in ipairs(all) do
		for index, place in ipairs(prototype.children) do prototype.children[index] = all[place] end
		local double = by_dump[prototype.dump]
		if double then double.is_ambiguous, prototype.is_ambiguous = true, true end
		by_dump[prototype.dump] = prototype
		by_shape[prototype.shape] = by_shape[prototype.shape] == nil and prototype
	end
	return { main = all[1], all = all, declared = declared, by_dump = by_dump, by_shape = by_shape }
end

---@param parent skyloom.reload.Prototype
---@param mark_of function
---@return table<any, skyloom.reload.Prototype[]>
local function singles_by_mark(parent, mark_of)
	local groups = {}
	for _, child in ipairs(parent.children) do
		local mark = not child.twin and not child.is_ambiguous and mark_of(child)
		if mark then
			groups[mark] = groups[mark] or {}
			table.insert(groups[mark], child)
		end
	end
	return groups
end

---Makes twins of two prototypes, and of their inner functions.
---@param old skyloom.reload.Prototype
---@param new skyloom.reload.Prototype
function Edit.match(old, new)
	old.twin, new.twin = new, old
	local unmatched = math.min(#old.children, #new.children)
	for _, mark_of in ipairs(MARKS) do
		if unmatched == 0 then break end
		local candidates = singles_by_mark(new, mark_of)
		for mark, group in pairs(singles_by_mark(old, mark_of)) do
			if candidates[mark] and #candidates[mark] == #group then
				for index, child in ipairs(group) do Edit.match(child, candidates[mark][index]) end
				unmatched = unmatched - #group
			end
		end
	end
end

---@param path string
---@param old_outline string
---@param new_outline string
---@return skyloom.reload.Edit
function Edit.between(path, old_outline, new_outline)
	local old, new = read(old_outline), read(new_outline)
	Edit.match(old.main, new.main)
	return setmetatable({ path = path, source = old.main.source, old = old, new = new }, Edit)
end

---Whether a function's own code has changed, leaving aside its inner functions and the upvalues that it passes to them.
---@param prototype skyloom.reload.Prototype
---@return boolean
function Edit.has_changed(prototype)
	local twin = prototype.twin
	if not twin then return false end
	for index = 1, math.min(#prototype.upvalues, #twin.upvalues) do
		if prototype.upvalues[index].name ~= twin.upvalues[index].name and #twin.children == 0 then return true end
	end
	return prototype.own_shape ~= twin.own_shape
end

---The old version's prototype for a live closure. An earlier version's closure matches if its code is the same.
---@param dump string
---@return skyloom.reload.Prototype?
function Edit:old_prototype(dump)
	return self.old.by_dump[dump] or self.old.by_shape[bytecode.parse(dump).shape] or nil
end

---@param dump string
---@return boolean
function Edit:is_current(dump)
	return self.new.by_dump[dump] ~= nil or self.new.by_shape[bytecode.parse(dump).shape] ~= nil
end

return Edit
