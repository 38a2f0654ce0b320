-- All the objects of the live service, or all that a rehearsal has made.
local heap = require "skyloom.internal.heap"

---@class skyloom.reload.Cell an upvalue
---@field closure function
---@field index integer

---@class skyloom.reload.Graph
---@field seen table<any, any> each object, and the first that was found to hold it
---@field holders table<any, table[]> the further tables that hold an object
---@field closures table<string, function[]> the Lua functions, by their dump
---@field dumps table<function, string>
---@field running table<function, thread[]>
---@field real table<any, any> what a stand-in stands for
---@field unknowns table<table, skyloom.reload.Origin>
local Graph = {}
Graph.__index = Graph

local IS_OBJECT = { table = true, ["function"] = true, thread = true, userdata = true }
Graph.IS_OBJECT = IS_OBJECT

---@return skyloom.reload.Graph
local function empty()
	local graph = { seen = {}, holders = {}, closures = {}, dumps = {}, running = {}, real = {}, unknowns = {} }
	return setmetatable(graph, Graph)
end

---@param closure function
---@param dump string
function Graph:add_closure(closure, dump)
	local alike = self.closures[dump] or {}
	self.closures[dump], self.dumps[closure], alike[#alike + 1] = alike, dump, closure
end

---Walks the live service. What only the running coroutine holds is left out.
---@param sources table<string, true> the files whose closures are listed
---@param replacements? table<any, any> each key gives way to its value, wherever it is held
---@param also? table more to walk
---@return skyloom.reload.Graph
function Graph.live(sources, replacements, also)
	local self, root = empty(), { debug.getregistry(), debug.getmetatable "", also }
	local by_source, running, seen, holders = heap.walk(root, sources, replacements or {})
	self.running, self.seen, self.holders = running, seen, holders
	for _, by_prototype in pairs(by_source) do
		for _, closures in pairs(by_prototype) do
			local dump = string.dump(closures[1])
			for _, closure in ipairs(closures) do self:add_closure(closure, dump) end
		end
	end
	return self
end

---Calls `visit` with each value that one of a rehearsal's objects holds, and whether that is a field.
---@param rehearsal skyloom.reload.Rehearsal
---@param object any
---@param visit fun(value: any, is_field: boolean?)
---@param skips_cell? fun(id: any): any
function Graph.each_inner(rehearsal, object, visit, skips_cell)
	local stand_ins = rehearsal.stand_ins
	if stand_ins.unknowns[object] then return end
	if type(object) == "table" then
		for key, value in next, object do
			if IS_OBJECT[type(key)] then visit(key) end
			if IS_OBJECT[type(value)] then visit(value, true) end
		end
		if not stand_ins.names[object] then visit(debug.getmetatable(object)) end
	elseif rehearsal.bodies[object] then
		visit(rehearsal.bodies[object])
	elseif type(object) == "function" and not stand_ins.real[object] then
		for index = 1, math.maxinteger do
			local name, value = debug.getupvalue(object, index)
			if not name then break end
			if not (skips_cell and skips_cell(debug.upvalueid(object, index))) then visit(value) end
		end
	end
end

---@param rehearsal skyloom.reload.Rehearsal
---@param live skyloom.reload.Graph
---@return skyloom.reload.Graph
function Graph.of(rehearsal, live)
	local self, queue, holder = empty(), {}, rehearsal.globals
	local seen, holders, is_live, stand_ins = self.seen, self.holders, live.seen, rehearsal.stand_ins
	self.real, self.unknowns = stand_ins.real, stand_ins.unknowns

	local function visit(value, is_field)
		if is_live[value] or not IS_OBJECT[type(value)] then return end
		if not seen[value] then
			seen[value], queue[#queue + 1] = holder, value
		elseif is_field and not self.real[value] then
			holders[value] = holders[value] or {}
			table.insert(holders[value], holder)
		end
	end

	for stand_in in pairs(stand_ins.real) do
		if type(stand_in) == "table" then visit(stand_in) else seen[stand_in] = holder end
	end
	for _, file in pairs(rehearsal.apart) do visit(file) end
	for _, call in ipairs(stand_ins.calls) do
		visit(call.arguments)
		visit(call.result)
	end
	for _, object in ipairs(queue) do
		holder = object
		Graph.each_inner(rehearsal, object, visit)
		if type(object) == "function" and not self.real[object] and debug.getinfo(object, "S").what ~= "C" then
			self:add_closure(object, string.dump(object))
		end
	end
	return self
end

---The cells of a file's top-level variables. One that has several, as that of a loop does, has false.
---@param prototype_of fun(dump: string): skyloom.reload.Prototype?
---@return table<string, skyloom.reload.Cell|false>
function Graph:variables(prototype_of)
	local cells = {}
	for dump, closures in pairs(self.closures) do
		local prototype = prototype_of(dump)
		for index, upvalue in ipairs(prototype and prototype.upvalues or {}) do
			for _, closure in ipairs(upvalue.variable and closures or {}) do
				local known = cells[upvalue.variable]
				if known == nil then
					cells[upvalue.variable] = { closure = closure, index = index }
				elseif known and debug.upvalueid(known.closure, known.index) ~= debug.upvalueid(closure, index) then
					cells[upvalue.variable] = false
				end
			end
		end
	end
	return cells
end

return Graph
