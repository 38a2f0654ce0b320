-- Compares the calls that two rehearsals skipped. One that both have has had its effect; one that an edit has added
-- is yet to be made.
local Graph = require "skyloom.internal.reload.graph"

local calls = {}

---@param call skyloom.reload.Call
---@param name_function fun(closure: function): any
---@return string
local function signature(call, name_function)
	local parts = { call.name, call.words }
	for index = 1, call.arguments.n do
		local argument, fields = call.arguments[index], {}
		if type(argument) == "function" then fields[1] = tostring(name_function(argument)) end
		for key, value in next, type(argument) == "table" and argument or {} do
			if not Graph.IS_OBJECT[type(key)] and not Graph.IS_OBJECT[type(value)] then
				fields[#fields + 1] = ("%s=%s"):format(key, value)
			end
		end
		table.sort(fields)
		parts[#parts + 1] = table.concat(fields, " ")
	end
	return table.concat(parts, "\n")
end

---@param old skyloom.reload.Call[]
---@param new skyloom.reload.Call[]
---@param name_function fun(closure: function): any the same for a function and its new version
---@return table<skyloom.reload.Call, skyloom.reload.Call> twins in both directions
function calls.align(old, new, name_function)
	local twins = {}
	for _, mark_of in ipairs {
		function(call) return signature(call, name_function) end,
		function(call) return call.name .. " " .. call.path end,
	} do
		local waiting = {}
		for index = #old, 1, -1 do
			if not twins[old[index]] then
				local mark = mark_of(old[index])
				waiting[mark] = waiting[mark] or {}
				table.insert(waiting[mark], old[index])
			end
		end
		for _, call in ipairs(new) do
			local twin = not twins[call] and table.remove(waiting[mark_of(call)] or {})
			if twin then twins[call], twins[twin] = twin, call end
		end
	end
	return twins
end

return calls
