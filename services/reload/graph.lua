-- The object graph of the live service, or of a rehearsal. In a large rehearsal, *private* data (see heap_map.h) is
-- hidden, and is revealed only where the edit has changed it.
local heap = require "skyloom.internal.reload.heap"

---@class skyloom.reload.Cell an upvalue
---@field closure function
---@field index integer

---@class skyloom.reload.Graph
---@field map? skyloom.internal.HeapMap the live service's objects
---@field seen table<any, any> a rehearsal's objects, and the first that was found to hold each
---@field private holders table<any, table[]> the further tables that hold an object
---@field private hidden table<table, true> tables whose private fields are not yet in `seen`
---@field private mixed table<any, true> objects that hold more than private data
---@field same_keys table<table, table> a table's private fields that the edit has left alone
---@field unedited table<table, true> tables that hold only private data, all of which the edit has left alone
---@field scan? skyloom.internal.HeapMap of a rehearsal: it tells which data is private
---@field closures table<string, function[]> the Lua functions, by their dump
---@field dumps table<function, string>
---@field running table<function, thread[]>
---@field real table<any, any> the original of each stub
---@field unknowns table<table, skyloom.reload.Origin>
local Graph = {}
Graph.__index = Graph

local IS_OBJECT = { table = true, ["function"] = true, thread = true, userdata = true }
Graph.IS_OBJECT = IS_OBJECT

---@return skyloom.reload.Graph
local function empty()
	local graph = { seen = {}, holders = {}, closures = {}, dumps = {}, running = {}, real = {}, unknowns = {} }
	graph.hidden, graph.mixed, graph.same_keys, graph.unedited = {}, {}, {}, {}
	return setmetatable(graph, Graph)
end

local function next_upvalue(closure, index)
	local name, value = debug.getupvalue(closure, index + 1)
	if name then return index + 1, name, value end
end

---@param closure function
---@return fun(closure: function, index: integer): integer?, string, any iterator of index, name and value
---@return function, integer
function Graph.upvalues(closure) return next_upvalue, closure, 0 end

---@param closure function
---@param dump string
function Graph:add_closure(closure, dump)
	local alike = self.closures[dump] or {}
	self.closures[dump], self.dumps[closure], alike[#alike + 1] = alike, dump, closure
end

---Walks the live service. What only the running coroutine holds is left out.
---@param sources table<string, true> the files whose closures are listed
---@param replacements? table<any, any> each key is replaced by its value, wherever it is held
---@param also? table more to walk
---@param written? table<any, true> the tables that have changed since `earlier` was made
---@param earlier? skyloom.reload.Graph its map is reused
---@return skyloom.reload.Graph
function Graph.live(sources, replacements, also, written, earlier)
	local self, root = empty(), { debug.getregistry(), debug.getmetatable "", also }
	local by_source, running, map = heap.walk(root, sources, replacements or {}, written, earlier and earlier.map)
	self.running, self.map = running, map
	for _, by_prototype in pairs(by_source) do
		for _, closures in pairs(by_prototype) do
			local dump = string.dump(closures[1])
			for _, closure in ipairs(closures) do self:add_closure(closure, dump) end
		end
	end
	return self
end

---@param object any
---@return boolean
function Graph:has(object) return self.seen[object] ~= nil or self.map ~= nil and self.map:has(object) end

---@param object any
---@return any[] holders among them, every table that has it as a field
function Graph:holders_of(object)
	if self.map then return self.map:holders(object) end
	return table.move(self.holders[object] or {}, 1, #(self.holders[object] or ""), 2, { self.seen[object] })
end

---Brings a table's hidden fields into the graph. What they hold stays hidden.
---@param holder table
---@param except? table<any, any> keys
---@return table[] revealed
function Graph:reveal(holder, except)
	local revealed, seen, hidden = {}, self.seen, self.hidden
	for key, value in next, hidden[holder] and holder or revealed do
		if not (except and except[key]) and type(value) == "table" and self.scan:is_private(value) then
			seen[value], hidden[value], revealed[#revealed + 1] = holder, true, value
		end
	end
	hidden[holder] = nil
	return revealed
end

---Reveals all that is still hidden, and ends the scan.
function Graph:reveal_all()
	local queue = {}
	for holder in pairs(self.hidden) do queue[#queue + 1] = holder end
	for _, holder in ipairs(queue) do
		local revealed = self:reveal(holder)
		table.move(revealed, 1, #revealed, #queue + 1, queue)
	end
	if self.scan then self.scan:close() end
end

---Reveals the fields of two twins, except for the data that the edit has left alone, which needs no pairing or merge
---however large it is. In an edited table, both twins then share one copy of it, which is in neither graph.
---@param new skyloom.reload.Graph
---@param from table in this graph
---@param to table in `new`
function Graph:reveal_edits(new, from, to)
	local old_scan, new_scan = self.scan, new.scan
	if not (old_scan and new_scan) then return end
	if not (self.mixed[from] or new.mixed[to]) and heap.are_equal(from, to) then
		self.unedited[from], self.hidden[from] = true, nil
		return
	end
	local same, is_private = {}, old_scan.is_private
	for key, value in next, self.hidden[from] and new.hidden[to] and from or same do
		if is_private(old_scan, value) then
			local other = rawget(to, key)
			if is_private(new_scan, other) and heap.are_equal(value, other) then same[key] = rawset(to, key, value) end
		end
	end
	self.same_keys[from] = same
	self:reveal(from, same)
	new:reveal(to, same)
end

---Calls `visit` with each object that one of a rehearsal's objects holds, and whether that is a field.
---@param rehearsal skyloom.reload.Rehearsal
---@param object any
---@param visit fun(value: any, is_field: boolean?)
---@param skips_cell? fun(id: any): any
function Graph.each_inner(rehearsal, object, visit, skips_cell)
	local stubs = rehearsal.stubs
	if stubs.unknowns[object] then return end
	if type(object) == "table" then
		for key, value in next, object do
			if IS_OBJECT[type(key)] then visit(key) end
			if IS_OBJECT[type(value)] then visit(value, true) end
		end
		local metatable = debug.getmetatable(object)
		if metatable and not stubs.names[object] then visit(metatable) end
	elseif rehearsal.bodies[object] then
		visit(rehearsal.bodies[object])
	elseif type(object) == "function" and not stubs.real[object] then
		for index, _, value in next_upvalue, object, 0 do
			if IS_OBJECT[type(value)] and not (skips_cell and skips_cell(debug.upvalueid(object, index))) then visit(value) end
		end
	end
end

---@param rehearsal skyloom.reload.Rehearsal
---@param live skyloom.reload.Graph
---@param hides_private boolean hide its private data
---@return skyloom.reload.Graph
function Graph.of(rehearsal, live, hides_private)
	local self, queue, holder = empty(), {}, rehearsal.globals
	local seen, holders, hidden, mixed = self.seen, self.holders, self.hidden, self.mixed
	local stubs, map = rehearsal.stubs, live.map --[[@as skyloom.internal.HeapMap]]
	local scan, is_live = hides_private and heap.scan(rehearsal, map) or nil, map.has
	self.real, self.unknowns, self.scan = stubs.real, stubs.unknowns, scan

	local function visit(value, is_field)
		if seen[value] then
			if is_field and not self.real[value] then
				holders[value] = holders[value] or {}
				table.insert(holders[value], holder)
			end
		elseif is_field and scan and scan:is_private(value) then
			hidden[holder] = true
			return
		elseif not is_live(map, value) then
			seen[value], queue[#queue + 1] = holder, value
		end
		mixed[holder] = true
	end

	for stub in pairs(stubs.real) do
		if type(stub) == "table" and next(stub) ~= nil then visit(stub) else seen[stub] = holder end
	end
	for _, file in pairs(rehearsal.apart) do visit(file) end
	for _, call in ipairs(stubs.calls) do
		visit(call.arguments)
		visit(call.result)
	end
	for _, object in ipairs(queue) do
		holder = object
		Graph.each_inner(rehearsal, object, visit)
		if type(object) == "function" and not self.real[object] then
			local is_lua, dump = pcall(string.dump, object)
			if is_lua then self:add_closure(object, dump) end
		end
	end
	for _, call in ipairs(stubs.calls) do self:reveal(call.arguments) end
	return self
end

---The cells of a file's top-level variables. A variable with several cells, such as a loop's, maps to false.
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
