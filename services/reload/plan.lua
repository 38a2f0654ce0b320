-- All that a reload will do in one service, worked out from its state at this moment. It must be applied before the
-- service runs again, or be dropped.
local Closures = require "skyloom.internal.reload.closures"
local Edit = require "skyloom.internal.reload.edit"
local Graph = require "skyloom.internal.reload.graph"
local Merge = require "skyloom.internal.reload.merge"
local Report = require "skyloom.internal.reload.report"
local Sides = require "skyloom.internal.reload.sides"
local logger = require "skyloom.internal.api.logger"

local ADVICE = "move that into a function, or into the hook __reload"

---@class skyloom.reload.Plan
---@field report skyloom.reload.Report
---@field private calls skyloom.reload.Call[] those that the edit has added
---@field obstacle? string why it should not be applied
---@field private awaited table<skyloom.reload.Call, boolean> after `apply`, whether the service holds each result
---@field private job skyloom.reload.Job
---@field private sides skyloom.reload.Sides
---@field private merge skyloom.reload.Merge
---@field private closures skyloom.reload.Closures
---@field private kept table<string, table<string, skyloom.reload.Cell>>
local Plan = {}
Plan.__index = Plan

---@private
---@param call skyloom.reload.Call of the new files
---@param old skyloom.reload.Call
function Plan:compare_calls(call, old)
	for index = 1, math.max(call.arguments.n, old.arguments.n) do
		local argument = call.arguments[index]
		if self.merge:is_lost(old.arguments[index], argument, {}) then
			self.report:note("%s: the call to %s has changed, and is not made again", call.place, call.name)
		end
		local body = type(argument) == "table" and rawget(argument, "on_start") or argument
		local prototype = self.sides.new_prototypes[self.sides.new.dumps[body]]
		local runs_once = call.name == "skynet.init" or call.is_never_made
		if runs_once and prototype and Edit.has_changed(prototype) then
			self.report:note("%s: the function given to %s has changed, and does not run again", call.place, call.name)
		end
	end
end

---@private
function Plan:choose_calls()
	local report, twins = self.report, self.sides.calls
	for _, call in ipairs(self.job.new.stubs.calls) do
		if twins[call] then
			self:compare_calls(call, twins[call])
		elseif not call.callee or call.is_never_made then
			report:note("%s: the new call to %s is not made", call.place, call.name)
		elseif call.is_used then
			self.obstacle = ("%s: the top level uses the result of a new call to %s (%s)"):format(call.place, call.name, ADVICE)
		else
			table.insert(self.calls, call)
			report:change("%s: the new call to %s is made", call.place, call.name)
		end
	end
	for _, call in ipairs(self.job.old.stubs.calls) do
		if not twins[call] then report:note("%s: the call to %s is gone, and its effect stays", call.place, call.name) end
	end
	for path, old in pairs(self.job.old.apart) do
		local new = self.job.new.apart[path]
		if new and self.merge:is_lost(old, new, {}) then
			report:note("%s: the values that dofile or loadfile gave after the start stay as they are", path)
		end
	end
end

---Nothing that becomes live may be the result of a call that was skipped and will not be made.
---@private
function Plan:check_unknowns()
	local sides, queue, seen = self.sides, {}, {}
	local function visit(value)
		if sides.new.seen[value] and not seen[value] then seen[value], queue[#queue + 1] = true, value end
	end
	local function is_live_cell(id) return sides:live_cell(id) end

	for _, write in ipairs(self.merge.writes) do visit(write.value) end
	for _, cell in ipairs(self.closures.borrowed) do visit((select(2, debug.getupvalue(cell.closure, cell.index)))) end
	local is_made, is_replacement = {}, {}
	for _, call in ipairs(self.calls) do
		is_made[call.result] = true
		visit(call.arguments)
	end
	for _, closure in pairs(self.closures.replacements) do
		is_replacement[closure] = true
		visit(closure)
	end
	for _, object in ipairs(queue) do
		if is_replacement[object] or sides:live_twin(object) == nil then
			local call = sides.new.unknowns[object] and not is_made[object] and sides.new.unknowns[object].call
			if call then
				local text = "%s: the new code needs the result of %s, which the service has not kept (%s)"
				self.obstacle = text:format(call.place, call.name, ADVICE)
			end
			Graph.each_inner(self.job.new, object, visit, is_live_cell)
		end
	end
end

---Chooses the variables that the next reload must be able to find, even if only old code, or none, uses them by then.
---@private
---@param edit skyloom.reload.Edit
function Plan:keep_variables(edit)
	local sides, kept, declared = self.sides, {}, edit.new.declared
	local variables = sides.variables[edit]
	for key, live in pairs(variables.live) do
		local old, name = variables.old[key], key:match "^[^#]*"
		local is_used = old and sides.to_new.cells[debug.upvalueid(old.closure, old.index)]
		if live and not is_used and variables.new[key] == nil and key ~= "_ENV" then
			local _, value = debug.getupvalue(live.closure, live.index)
			local before = old and select(2, debug.getupvalue(old.closure, old.index))
			local is_state = not old or not self.merge:is_untouched(before, value, {})
			if is_state and declared[name] then
				kept[key] = live
			elseif is_state then
				self.report:note("%s: the local %s is gone, and the value that the program gave it", edit.path, name)
			end
		end
	end
	for key, new in pairs(variables.new) do
		kept[key] = new and sides:live_cell(debug.upvalueid(new.closure, new.index)) or nil
	end
	self.kept[edit.path] = kept
end

---@param job skyloom.reload.Job
---@return skyloom.reload.Plan
function Plan.new(job)
	local live, report = Graph.live(job.sources), Report.new()
	local sides = job.sides or Sides.of_rehearsals(job, live)
	job.sides = sides
	sides:pair_with_live(live)
	local self = setmetatable({ job = job, sides = sides, report = report, calls = {}, kept = {} }, Plan)
	self.merge, self.closures = Merge.plan(sides, report), Closures.plan(sides, report)
	self:choose_calls()
	self:check_unknowns()
	for _, edit in ipairs(job.edits) do self:keep_variables(edit) end
	return self
end

---Adds to the report what can be known without applying the plan.
function Plan:preview() self.closures:report_old_code(self.sides.live, self.report, false) end

---@param cell skyloom.reload.Cell
---@return function anchor whose one upvalue keeps that variable alive
local function keep(cell)
	local variable = nil
	local function anchor() return variable end
	debug.upvaluejoin(anchor, 1, cell.closure, cell.index)
	return anchor
end

---@private
---@param swaps table<any, any>
---@param written? table<any, true> all the tables that have changed since the plan was made
---@return skyloom.reload.Graph
function Plan:swap(swaps, written)
	local arguments = {}
	for index, call in ipairs(self.calls) do arguments[index] = call.arguments end
	return Graph.live(self.job.sources, swaps, arguments, written, written and self.sides.live)
end

function Plan:apply()
	local sides, replacements = self.sides, self.closures.replacements
	for path, cells in pairs(self.kept) do
		self.job.kept[path] = {}
		for key, cell in pairs(cells) do self.job.kept[path][key] = keep(cell) end
	end
	for closure in pairs(sides.new.dumps) do
		for index in Graph.upvalues(closure) do
			local cell = sides:live_cell(debug.upvalueid(closure, index))
			if cell then debug.upvaluejoin(closure, index, cell.closure, cell.index) end
		end
	end
	local written = { [self.job.kept] = true }
	for _, write in ipairs(self.merge.writes) do
		write.set(write.holder, write.key, write.value)
		written[write.holder] = true
	end

	-- What has just become live still refers to the rehearsal's copies. The same walk swaps in the live ones.
	local swaps = {}
	for object in pairs(sides.new.seen) do
		local live = sides:live_twin(object)
		if live ~= nil then live = replacements[live] or live end
		if not rawequal(live, object) then swaps[object] = live end
	end
	for closure, replacement in pairs(replacements) do swaps[closure] = replacement end
	local live = self:swap(swaps, written)
	self.awaited = {}
	for _, call in ipairs(self.calls) do self.awaited[call] = live:has(call.result) end
	self.job.new:discard(live)
	self.closures:report_old_code(live, self.report, true)
end

---Releases the live objects that the map keeps alive.
function Plan:close() self.sides.live.map:close() end

---Makes the calls that the edit has added, and replaces each call's unknown value with its result. It may wait.
function Plan:make_calls()
	for _, call in ipairs(self.calls) do
		local ok, result = pcall(call.callee, table.unpack(call.arguments, 1, call.arguments.n))
		if not ok then self.report:fail("%s: %s failed: %s", call.place, call.name, logger.describe(result)) end
		if self.awaited[call] then
			local swaps = {}
			if ok and result ~= nil then swaps[call.result] = result else swaps[call.result] = swaps end
			self:swap(swaps).map:close()
		end
	end
end

return Plan
