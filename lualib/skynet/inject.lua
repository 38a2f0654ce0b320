local inject = require "skyloom.internal.api.inject"

---Runs a script in this service, as the console's `inject` does.
---@param source string
---@param file_name? string
---@param arguments table as `table.pack` returns them
---@return boolean succeeded, string[] lines what it printed, and then its error
return function(_, source, file_name, arguments)
	local succeeded, output = inject(source, file_name, table.unpack(arguments, 1, arguments.n))
	local lines = {}
	for line in (output ~= "" and output .. "\n" or ""):gmatch "(.-)\n" do lines[#lines + 1] = line end
	return succeeded, lines
end
