-- Runs a config file and those that it includes. Returns its globals as strings, then the config fields of `NodeState`.
-- It runs before there is a node, and so cannot use `require`.
local expand_variables = dofile(debug.getinfo(1, "S").source:match "^@(.*/)" .. "config_variables.lua")

local MAX_DEPTH = 32

local config = {}
local folder, depth = "", 0
---@type string[] each path with its text, by which a reload notices an edit
local files = {}
---@type table<string, { lines: string[], variables: table<integer, string> }> by the name of the chunk
local sources = {}
---@type string[] each key that was given a name with no value, and where
local unset = {}

---Lua's message quotes the text at fault, which may be a secret from the environment.
---@param failure string
---@param variables table<integer, string>
---@return string
local function without_secrets(failure, variables)
	local cause, line = failure:match "^(.-:(%d+): .-) near "
	if not cause then cause, line = failure:match "^(.-:(%d+): .-) %(%l+ '.*'%)$" end
	local used = variables[tonumber(line)]
	if not used then return failure end
	return ("%s, with the value of %s pasted in (outside quotes, a value is read as Lua)"):format(cause, used)
end

---Looks for `key = word`, where the quotes have been forgotten.
---@param key any
---@param statement debuginfo
local function check_nil(key, statement)
	local source = sources[statement.source] or { lines = {} }
	for given, word, rest in (source.lines[statement.currentline] or ""):gmatch "([%w_]+)%s*=%s*([%a_][%w_]*)%s*()" do
		local after = source.lines[statement.currentline]:sub(rest)
		local goes_on = after:find "^[.:(%[\"'{]" or after:find "^and%f[^%w_]" or after:find "^or%f[^%w_]"
		if given == key and word ~= "nil" and not goes_on then
			local place = ("%s:%d"):format(statement.source:sub(2), statement.currentline)
			local used = source.variables[statement.currentline]
			if used then error(('%s: "%s" gets no value (put quotes round %s)'):format(place, key, used), 0) end
			unset[#unset + 1] = string.pack("ss", key, place)
		end
	end
end

local globals = setmetatable({}, {
	__index = config,
	__newindex = function(_, key, value)
		if value == nil then check_nil(key, debug.getinfo(2, "Sl")) end
		config[key] = value
	end,
})

---@param name string relative to the file that includes it
local function include(name)
	local path = name:sub(1, 1) == "/" and name or folder .. name
	if depth == MAX_DEPTH then error(name .. ": includes are nested too deep (does one include itself?)", 0) end
	local file <close>, problem = io.open(path, "rb")
	if not file then error(problem, 0) end
	local text, read_problem = file:read "a"
	if not text then error(("%s: %s"):format(path, read_problem), 0) end
	if file:seek "set" then files[#files + 1] = string.pack("ss", path, text) end -- a pipe cannot be read again

	local source, variables = expand_variables(text:gsub("^\239\187\191", ""), path)
	local lines = {}
	for line in source:gmatch "([^\n]*)\n?" do lines[#lines + 1] = line end
	sources["@" .. path] = { lines = lines, variables = variables }
	local chunk, syntax_error = load(source, "@" .. path, "t", globals)
	if not chunk then error(without_secrets(syntax_error or "", variables), 0) end
	local outer = folder
	folder, depth = path:match "^.*/" or "", depth + 1
	local ran, result = pcall(chunk)
	if not ran then
		local quoted = tostring(result):match " %(%l+ '(.*)'%)$"
		local was_pasted = quoted and not text:find(quoted, 1, true)
		error(was_pasted and without_secrets(result, variables) or result, 0)
	end
	if type(result) == "table" then
		error(path .. ' returns a table: set each key as a global, as in start = "main"', 0)
	end
	folder, depth = outer, depth - 1
end

setmetatable(config, { __index = { include = include } })
include((...))

local values, keys = {}, {}
for key, value in pairs(config) do
	if type(value) == "table" or type(value) == "function" then
		error(('"%s" must be a string, a number or a boolean, not a %s'):format(key, type(value)), 0)
	end
	values[tostring(key)] = tostring(value)
	keys[#keys + 1] = tostring(key)
end
return values, table.concat(keys, " "), table.concat(files), table.concat(unset)
