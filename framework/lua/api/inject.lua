-- Runs a script inside a live service. Beside the service's globals it sees `_P.<protocol>`, the tables that can be
-- reached through the upvalues of that protocol's dispatch function, by their names, and `_U.proto`, the protocols.
local skynet = require "skynet"
local logger = require "skyloom.internal.api.logger"

---@param root function
---@return table<string, table>
local function tables_within_reach(root)
	local found, queue, queued = {}, { root }, { [root] = true }
	for _, holder in ipairs(queue) do
		for index = 1, debug.getinfo(holder, "u").nups do
			local name, value = debug.getupvalue(holder, index)
			if type(value) == "table" then
				found[name] = found[name] or value
			elseif type(value) == "function" and not queued[value] then
				queued[value] = true
				queue[#queue + 1] = value
			end
		end
	end
	return found
end

---@param source string
---@param file_name? string
---@return boolean ok, string output what it printed, and then its error
return function(source, file_name, ...)
	local lines, reachable = {}, {}
	for key, protocol in pairs(skynet._proto) do
		if type(key) == "string" and type(protocol.dispatch) == "function" then
			reachable[key] = tables_within_reach(protocol.dispatch)
		end
	end

	local function capture(...)
		local words = table.pack(...)
		for index = 1, words.n do words[index] = tostring(words[index]) end
		lines[#lines + 1] = table.concat(words, "\t")
	end

	local globals = { print = capture, _P = reachable, _U = { proto = skynet._proto, skynet = skynet, _ENV = _G } }
	setmetatable(globals, { __index = _G })
	local text = source:gsub("^\239\187\191", "")
	local script, syntax_error = load(text, file_name and "@" .. file_name or "=(inject)", "bt", globals)
	if not script then return false, tostring(syntax_error) end
	local ok, problem = pcall(script, ...)
	if not ok then capture(logger.describe(problem)) end
	return ok, table.concat(lines, "\n")
end
