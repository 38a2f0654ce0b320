-- Finds the new version of each live closure of the edited files, and gives it the live variables.
local Edit = require "skyloom.internal.reload.edit"
local bytecode = require "skyloom.internal.reload.bytecode"

---@class skyloom.reload.Closures
---@field replacements table<function, function>
---@field borrowed skyloom.reload.Cell[] upvalues of the new rehearsal that those use
---@field private sides skyloom.reload.Sides
---@field private reasons table<function, string> why a closure has no replacement
---@field private factories table<skyloom.reload.Prototype, function>
local Closures = {}
Closures.__index = Closures

---Finds the variable that an upvalue of the replacement for `closure` must share.
---@private
---@param edit skyloom.reload.Edit
---@param closure function
---@param old skyloom.reload.Prototype
---@param wanted { name: string, variable: string? }
---@return skyloom.reload.Cell?
function Closures:cell_for(edit, closure, old, wanted)
	for index, upvalue in ipairs(old.upvalues) do
		if upvalue.name == wanted.name and (upvalue.variable == nil) == (wanted.variable == nil) then
			return { closure = closure, index = index }
		end
	end
	local variables = self.sides.variables[edit]
	local new = variables.new[wanted.variable]
	if not new then return variables.live[wanted.variable] or nil end
	local live = self.sides:live_cell(debug.upvalueid(new.closure, new.index))
	if not live then self.borrowed[#self.borrowed + 1] = new end
	return live or new
end

---Replaces a closure that was made while the service ran, and so has no twin in the rehearsal.
---@package
---@param edit skyloom.reload.Edit
---@param closure function
---@param old skyloom.reload.Prototype
function Closures:rebuild(edit, closure, old)
	local new = old.twin --[[@as skyloom.reload.Prototype]]
	self.factories[new] = self.factories[new] or bytecode.factory(new)
	local made = self.factories[new]()
	for index, upvalue in ipairs(new.upvalues) do
		local cell = self:cell_for(edit, closure, old, upvalue)
		if not cell then
			self.reasons[closure] = ('its new code uses the outer local "%s", which it has not kept'):format(upvalue.name)
			return
		end
		debug.upvaluejoin(made, index, cell.closure, cell.index)
	end
	self.replacements[closure] = made
end

---Calls `visit` with each live closure that is from an edited file.
---@param job skyloom.reload.Job
---@param live skyloom.reload.Graph
---@param visit fun(edit: skyloom.reload.Edit, dump: string, closures: function[])
local function each_edited(job, live, visit)
	local edits = {}
	for _, edit in ipairs(job.edits) do edits[edit.source] = edit end
	for dump, closures in pairs(live.closures) do
		local edit = edits[debug.getinfo(closures[1], "S").source]
		if edit then visit(edit, dump, closures) end
	end
end

---It changes nothing that is live.
---@param sides skyloom.reload.Sides
---@param report skyloom.reload.Report
---@return skyloom.reload.Closures
function Closures.plan(sides, report)
	local self = setmetatable({ sides = sides, replacements = {}, borrowed = {}, reasons = {}, factories = {} }, Closures)
	each_edited(sides.job, sides.live, function(edit, dump, closures)
		local old = edit:old_prototype(dump)
		for _, closure in ipairs(old and closures or {}) do
			---@cast old -nil
			local new = sides.to_new.twins[sides.to_live.origins[closure] or self]
			if new then
				if sides.new.dumps[new] ~= dump then self.replacements[closure] = new end
			elseif old.twin and old.twin.dump ~= dump then
				self:rebuild(edit, closure, old)
			end
		end
	end)
	for _, edit in ipairs(sides.job.edits) do
		for _, new in ipairs(edit.new.all) do
			if new ~= edit.new.main and Edit.has_changed(new) then
				report:change("%s:%d: %s has changed", edit.path, new.line, new.label)
			end
		end
	end
	return self
end

---Reports the closures that have old code.
---@param live skyloom.reload.Graph
---@param report skyloom.reload.Report
---@param is_applied boolean if not, a removed function is left out, since the merge may drop it
function Closures:report_old_code(live, report, is_applied)
	each_edited(self.sides.job, live, function(edit, dump, closures)
		if edit:is_current(dump) then return end
		local old, line = edit:old_prototype(dump), debug.getinfo(closures[1], "S").linedefined
		local name = ("%s:%d: %s"):format(edit.path, line, old and old.label or "a function of an earlier version")
		for _, closure in ipairs(closures) do
			local waits = false
			for _, thread in ipairs(live.running[closure] or {}) do waits = waits or coroutine.status(thread) ~= "dead" end
			local reason = waits and "a coroutine waits in it, and keeps that code until it returns" or self.reasons[closure]
			if not reason and is_applied and not live.running[closure] then
				reason = "the file no longer has it, and something still holds it"
			end
			if reason then report:note("%s runs old code: %s", name, reason) end
		end
	end)
end

return Closures
