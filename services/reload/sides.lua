-- Pairs up the three sides of a reload in one service: the old files, the new files, and the live objects.
local Edit = require "skyloom.internal.reload.edit"
local Graph = require "skyloom.internal.reload.graph"
local Pairing = require "skyloom.internal.reload.pairing"
local calls = require "skyloom.internal.reload.calls"
local heap = require "skyloom.internal.reload.heap"

local LONGEST_PATH = 4
-- Up to this, a scan of the rehearsals costs more than it can save.
local SMALL_HEAP_KIB = 1024

---@alias skyloom.reload.Variables table<string, skyloom.reload.Cell|false>

---@class skyloom.reload.Sides
---@field job skyloom.reload.Job
---@field old skyloom.reload.Graph
---@field new skyloom.reload.Graph
---@field live skyloom.reload.Graph
---@field to_new skyloom.reload.Pairing
---@field to_live skyloom.reload.Pairing
---@field calls table<skyloom.reload.Call, skyloom.reload.Call>
---@field variables table<skyloom.reload.Edit, table<"old"|"new"|"live", skyloom.reload.Variables>>
---@field old_prototypes table<string, skyloom.reload.Prototype> of the edited files, by dump
---@field new_prototypes table<string, skyloom.reload.Prototype>
---@field private revived table<any, skyloom.reload.Cell> by the id of a new upvalue that has no old one
local Sides = {}
Sides.__index = Sides

---@param closure function
---@return string
local function source_of(closure) return debug.getinfo(closure, "S").source end

---@private
---@return skyloom.reload.PairingRules
function Sides:rules_for_new()
	local function counterpart(dump)
		local prototype = self.old_prototypes[dump]
		if not prototype then return dump end
		return prototype.twin and prototype.twin.dump
	end

	local function accepts(old, new)
		if self.old.unknowns[old] then return self.new.unknowns[new] and self.calls[self.new.unknowns[new].call] end
		local old_dump, new_dump = self.old.dumps[old], self.new.dumps[new]
		if not (old_dump and new_dump) then return old_dump == new_dump end
		if counterpart(old_dump) == new_dump then return true end
		-- Their labels did not match, but the same name leads to both, so they are the same function.
		local before, after = self.old_prototypes[old_dump], self.new_prototypes[new_dump]
		if not (before and after) or before.twin or after.twin or before.source ~= after.source then return false end
		if not (before.is_ambiguous or after.is_ambiguous) then Edit.match(before, after) end
		return true
	end

	local function on_entering(old, new) self.old:reveal_edits(self.new, old, new) end
	return { counterpart = counterpart, accepts = accepts, on_entering = on_entering }
end

---@private
---@return skyloom.reload.PairingRules
function Sides:rules_for_live()
	local function accepts(old, live)
		if self.old.unknowns[old] then return true end
		if type(old) == "table" then return not heap.is_frozen(live) end
		local dump = self.old.dumps[old]
		if not dump then return not self.live.dumps[live] end
		return debug.getinfo(live, "S").what ~= "C" and (self.live.dumps[live] or string.dump(live)) == dump
	end
	return { counterpart = function(dump) return dump end, accepts = accepts }
end

---@private
function Sides:pair_with_new()
	local job, pairing = self.job, Pairing.new(self.old, self.new, self:rules_for_new())
	self.to_new = pairing
	for stub, real in pairs(self.old.real) do
		local twin = type(stub) == "table" and job.new.stubs.of[real]
		if twin then pairing:join(stub, twin, nil, "") end
	end
	pairing:offer_lone_closures()
	for _, edit in ipairs(job.edits) do
		local old = self.old:variables(function(dump) return edit.old.by_dump[dump] end)
		local new = self.new:variables(function(dump) return edit.new.by_dump[dump] end)
		self.variables[edit] = { old = old, new = new }
		for key, cell in pairs(old) do
			if cell and new[key] then pairing:offer_cells(cell, new[key]) end
		end
	end
	for _, call in ipairs(job.old.stubs.calls) do
		local twin = self.calls[call]
		for index = 1, twin and call.arguments.n or 0 do pairing:offer(call.arguments[index], twin.arguments[index]) end
		if twin then pairing:offer(call.result, twin.result) end
	end
	for path, file in pairs(job.old.apart) do
		if job.new.apart[path] then pairing:join(file, job.new.apart[path], nil, path) end
	end
	pairing:finish(function() return "a table" end)
	-- What the edit has removed is compared with the live data in full.
	self.old:reveal_all()
	if self.new.scan then self.new.scan:close() end
end

---@private
---@param edit skyloom.reload.Edit
function Sides:offer_live_variables(edit)
	local variables, live = self.variables[edit], self.live:variables(function(dump) return edit.old.by_dump[dump] end)
	variables.live = live
	for key, anchor in pairs(self.job.kept[edit.path] or {}) do
		if live[key] == nil then live[key] = { closure = anchor, index = 1 } end
	end
	for key, cell in pairs(variables.old) do
		if cell and live[key] then self.to_live:offer_cells(cell, live[key]) end
	end
	for key, cell in pairs(variables.new) do
		if cell and variables.old[key] == nil and live[key] and key ~= "_ENV" then
			self.revived[debug.upvalueid(cell.closure, cell.index)] = live[key]
		end
	end
end

---Names a table of the old files by its path from a call's argument, as in `mine.lua: service.start{}.commands`.
---@private
---@param object table
---@param names table<table, string>
---@return string
function Sides:name_by_holders(object, names)
	local path = ""
	for _ = 1, LONGEST_PATH do
		if names[object] then return names[object] .. path end
		local holder, step = self.old.seen[object], nil
		for key, value in next, type(holder) == "table" and holder or {} do
			if rawequal(value, object) and type(key) == "string" then step = "." .. key end
		end
		if not step then break end
		object, path = holder, step .. path
	end
	return "a table"
end

---The pairing is valid only until the service runs again.
---@param live skyloom.reload.Graph
function Sides:pair_with_live(live)
	self.live, self.revived = live, {}
	local stubs, pairing = self.job.old.stubs, Pairing.new(self.old, live, self:rules_for_live())
	self.to_live = pairing
	for stub, real in pairs(self.old.real) do
		if type(stub) == "table" then pairing:join(stub, real, nil, stubs.names[stub] or "package") end
	end
	pairing:offer_lone_closures()
	for _, edit in ipairs(self.job.edits) do self:offer_live_variables(edit) end
	local names = {}
	for _, call in ipairs(stubs.calls) do
		for index = 1, call.arguments.n do
			local argument = call.arguments[index]
			if type(argument) == "table" then names[argument] = ("%s: %s{}"):format(call.path, call.name) end
		end
	end
	pairing:finish(function(nameless) return self:name_by_holders(nameless, names) end)
end

---Pairs the two rehearsals.
---@param job skyloom.reload.Job
---@param live skyloom.reload.Graph tells which objects the rehearsals have not made
---@return skyloom.reload.Sides
function Sides.of_rehearsals(job, live)
	local self, is_large = setmetatable({ job = job }, Sides), collectgarbage "count" > SMALL_HEAP_KIB
	self.old, self.new = Graph.of(job.old, live, is_large), Graph.of(job.new, live, is_large)
	self.variables, self.old_prototypes, self.new_prototypes = {}, {}, {}
	for _, edit in ipairs(job.edits) do
		for dump, prototype in pairs(edit.old.by_dump) do self.old_prototypes[dump] = prototype end
		for dump, prototype in pairs(edit.new.by_dump) do self.new_prototypes[dump] = prototype end
	end
	self.calls = calls.align(job.old.stubs.calls, job.new.stubs.calls, function(closure)
		local prototype = self.old_prototypes[self.old.dumps[closure]]
		local dump = prototype and prototype.twin and prototype.twin.dump or self.old.dumps[closure]
		return dump or self.new.dumps[closure] or source_of(closure)
	end)
	self:pair_with_new()
	return self
end

---The live object that one of the new rehearsal's has become, or nil if it is new.
---@param new any
---@return any
function Sides:live_twin(new)
	if new == nil then return nil end
	return self.new.real[new] or self.to_live.twins[self.to_new.origins[new] or self]
end

---@param id any of an upvalue of the new rehearsal
---@return skyloom.reload.Cell?
function Sides:live_cell(id)
	local origin = self.to_new.cell_origins[id]
	if not origin then return self.revived[id] end
	return self.to_live.cells[origin] and self.to_live.cells[origin].to
end

return Sides
