-- Writes at random to watched tables, and checks the journal against descriptions of the whole state. The model keeps
-- only text and serial numbers, so nothing but the journal keeps an old value alive. At each commit,
-- the changes must turn the stored state into the live one, or be refused just when the whole state would be.
local case = require "case"
local journal = require "skyloom.internal.vm.journal"
local values = require "skyloom.internal.wire.values"

local MARK = getmetatable(values.mark {})

-- As the database holds it: no table twice, and no metatable but the mark of an array.
local function flattened(value)
	if type(value) ~= "table" then return ("%q"):format(value) end
	local flat = { is_marked = getmetatable(value) == MARK }
	for key, item in next, value do flat[("%q"):format(key)] = flattened(item) end
	return flat
end

---@return integer commits how many were accepted
return function(seed, steps)
	math.randomseed(seed)
	local serials, made = setmetatable({}, { __mode = "k" }), 0

	local function new(object)
		made = made + 1
		serials[object] = made
		return object
	end

	local function name_of(value) return serials[value] and "#" .. serials[value] or ("%q"):format(value) end

	-- Returns the tables under `root`, and a text that changes with any of them.
	local function survey(root)
		local tables, seen, lines = { root }, { [root] = true }, {}
		for _, each in ipairs(tables) do
			local metatable = getmetatable(each)
			lines[#lines + 1] = ("%s is a %s"):format(name_of(each), metatable and metatable.name)
			for key, value in next, each do
				lines[#lines + 1] = ("%s[%s]=%s"):format(name_of(each), name_of(key), name_of(value))
				if type(value) == "table" and not seen[value] then seen[value], tables[#tables + 1] = true, value end
			end
		end
		table.sort(lines)
		table.sort(tables, function(one, other) return serials[one] < serials[other] end)
		return tables, table.concat(lines, " ")
	end

	local holder = {}
	local owner = journal.new(holder, "state", {})
	holder.state = new {}
	local root, stored, commits = holder.state, values.changes(owner), 0
	journal.accept(owner)
	local earlier, since = stored, ""
	-- Tables that may have left the state are still written to, and put back.
	local recent = {}

	local function any_table()
		local tables = survey(root)
		local chosen, place = tables[math.random(#tables)], math.random(8)
		if math.random(8) == 1 then chosen = recent[place] or chosen end
		recent[place] = chosen
		return chosen
	end

	local function key()
		local long = ("k"):rep(math.random(40, 42))
		local keys = { math.random(12), math.random(12) + 0.0, 0.5, "k" .. math.random(9), long, true }
		return math.random(200) == 1 and new {} or keys[math.random(#keys)]
	end

	local function value()
		local kind = math.random(9)
		if kind == 1 then return new { new { math.random(9) }, name = "made " .. made } end
		if kind == 2 and math.random(20) > 1 then return new {} end
		if kind == 2 then return new(function() return kind end) end
		if kind == 3 then return any_table() end
		return ({ math.random(5), math.random(5) / 2, ("text " .. made):rep(math.random(9)), false })[kind - 3]
	end

	local writes = {
		function(t) t[key()] = value() end,
		function(t) t.k1, t.k2 = value(), value() end,
		function(t) t[1], t[2] = value(), value() end,
		function(t) rawset(t, key(), value()) end,
		function(t) load("k3 = ...", "=globals", "t", t)(value()) end,
		function(t) setmetatable({}, { __newindex = t })[key()] = value() end,
		function(t) table.insert(t, math.random(#t + 1), value()) end,
		function(t) table.remove(t, math.min(#t, 1)) end,
		function(t) table.move(any_table(), 1, 4, math.random(3), t) end,
		function(t) table.sort(t, function(one, other) return name_of(one) < name_of(other) end) end,
		function(t) setmetatable(t, math.random(2) == 1 and { name = "class " .. made } or nil) end,
		function(t) debug.setmetatable(t, math.random(2) == 1 and MARK or nil) end,
		function(t)
			for _ = 1, math.random(40) do t[#t + 1] = new { made } end
		end,
		function(t)
			for count = 1, math.random(2) == 1 and 5000 or 2 do t.k4 = count end
		end,
		function(t)
			for each in pairs(t) do t[each] = math.random(2) == 1 and t[each] or nil end
		end,
	}

	local savepoints = { { size = 0, text = select(2, survey(root)) } }
	for step = 1, steps do
		local choice = math.random(40)
		if choice <= 3 then
			savepoints[#savepoints + 1] = { size = journal.savepoint(owner), text = select(2, survey(root)) }
		elseif choice <= 5 then
			for _ = 2, math.random(#savepoints) do table.remove(savepoints) end
			local savepoint = savepoints[#savepoints]
			journal.undo(owner, savepoint.size)
			local _, text = survey(root)
			assert(text == savepoint.text, ("seed %d, step %d:\n%s\n%s"):format(seed, step, text, savepoint.text))
		elseif choice <= 10 then
			local ok, changes = pcall(values.changes, owner)
			assert(ok == pcall(values.encode_state, root), ("seed %d, step %d: %s"):format(seed, step, changes))
			if ok then stored, commits = values.apply(stored, changes), commits + 1 else journal.undo(owner) end
			assert(journal.accept(owner))
			since = since .. (ok and changes or "")
			if commits % 5 == 0 then
				case.equal(flattened(values.decode(values.apply(earlier, values.compact(since)))), flattened(root))
				earlier, since = stored, ""
			end
			case.equal(flattened(values.decode(stored)), flattened(root))
			assert(#stored == #values.encode_state(root), "a list is stored as a map, or the reverse")
			if #stored > 3000 then
				for each in pairs(root) do root[each] = nil end
			end
			savepoints = { { size = journal.savepoint(owner), text = select(2, survey(root)) } }
		elseif choice <= 14 then
			collectgarbage(choice == 11 and "collect" or "step")
		elseif choice == 15 then
			holder["field " .. math.random(20)] = math.random(2) == 1 and any_table() or new {}
		else
			writes[math.random(#writes)](any_table())
		end
	end
	return commits
end
