-- Checks a table of options.
--!reload run *

---@param caller string the function's name, for the error
---@param options any
---@param types table<string, string> each option's Lua types, such as "string or table"
return function(caller, options, types)
	if type(options) ~= "table" then error(("%s takes a table of options, not a %s"):format(caller, type(options)), 3) end
	for name, value in pairs(options) do
		if not types[name] then
			local known = require "skyloom.internal.kit.sorted_keys"(types)
			local hint = require "skyloom.internal.kit.suggest"(name, types)
			if hint == "" then hint = (" (it has %s)"):format(table.concat(known, ", ")) end
			error(('%s has no option "%s"%s'):format(caller, name, hint), 3)
		elseif not types[name]:find(type(value), 1, true) then
			error(('%s: "%s" must be a %s, not a %s'):format(caller, name, types[name], type(value)), 3)
		end
	end
end
