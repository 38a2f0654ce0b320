-- Runs a config file, with the files that it includes, and returns its globals as strings.
local config = {}
local folder = ""

---@param text string
---@param path string
---@return string
local function expand_variables(text, path)
	return (text:gsub("%$([%w_]+)", function(name)
		return os.getenv(name) or error(("%s uses $%s, which is not set in the environment"):format(path, name), 0)
	end))
end

---@param name string relative to the file that includes it
local function include(name)
	local path = name:sub(1, 1) == "/" and name or folder .. name
	local file <close>, problem = io.open(path, "rb")
	if not file then error(problem, 0) end
	local text, read_problem = file:read "a"
	if not text then error(("%s: %s"):format(path, read_problem), 0) end

	local source = expand_variables(text:gsub("^\239\187\191", ""), path)
	local chunk, syntax_error = load(source, "@" .. path, "t", config)
	if not chunk then error(syntax_error, 0) end
	local outer = folder
	folder = path:match "^.*/" or ""
	chunk()
	folder = outer
end

setmetatable(config, { __index = { include = include } })
include((...))

local values = {}
for key, value in pairs(config) do
	if type(value) == "table" or type(value) == "function" then
		error(('"%s" must be a string, a number or a boolean, not a %s'):format(key, type(value)), 0)
	end
	values[tostring(key)] = tostring(value)
end
return values
