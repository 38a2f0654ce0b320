-- Runs code as if inside a running or suspended function, whose variables it can read and write.

---@param source string
---@param thread? thread the running one, if left out
---@param level? integer 0 is the caller, or the innermost function of another coroutine
---@param extras? table<string, any> more names for the code to see
---@return boolean succeeded, any ... its results, or its error
return function(source, thread, level, extras)
	thread = thread or coroutine.running()
	level = (level or 0) + (thread == coroutine.running() and 2 or 0)
	local frame = debug.getinfo(thread, level, "fu")
	if not frame then return false, "Invalid level" end

	-- The code's globals are the frame's variables. What it assigns is written back when it has ended.
	local values, upvalues, locals, varargs = {}, {}, {}, { n = 0 }
	for name, value in pairs(extras or {}) do values[name] = value end
	for index = 1, frame.nups do upvalues[debug.getupvalue(frame.func, index)] = index end
	while debug.getlocal(thread, level, -varargs.n - 1) do
		varargs.n = varargs.n + 1
		varargs[varargs.n] = select(2, debug.getlocal(thread, level, -varargs.n))
	end
	for index = 1, math.huge do
		local name, value = debug.getlocal(thread, level, index)
		if not name then break end
		locals[name], values[name], upvalues[name] = index, value, nil
	end

	local globals = upvalues._ENV and select(2, debug.getupvalue(frame.func, upvalues._ENV)) or _G
	local assigned = {}
	local scope = setmetatable({}, {
		__index = function(_, name)
			if upvalues[name] then return select(2, debug.getupvalue(frame.func, upvalues[name])) end
			if locals[name] or values[name] ~= nil then return values[name] end
			return globals[name]
		end,
		__newindex = function(_, name, value)
			if upvalues[name] then
				debug.setupvalue(frame.func, upvalues[name], value)
			elseif locals[name] then
				values[name], assigned[name] = value, locals[name]
			else
				globals[name] = value
			end
		end,
	})

	local code, problem = load(source, "=(debug)", "t", scope)
	if not code then return false, problem end
	local results = table.pack(pcall(code, table.unpack(varargs, 1, varargs.n)))
	for name, index in pairs(results[1] and assigned or {}) do debug.setlocal(thread, level, index, values[name]) end
	return table.unpack(results, 1, results.n)
end
