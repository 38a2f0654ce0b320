-- Tells a game's files from Skyloom's own, which are never reloaded: they go with the running binary.
local HOME = debug.getinfo(1, "S").source:match "^@(.*)lualib/skyloom/internal/reload/files%.lua$"
local OUR_FOLDERS = { HOME .. "lualib/", HOME .. "services/" }

local files = {}

---@param path string
---@return boolean
function files.is_ours(path)
	for _, folder in ipairs(OUR_FOLDERS) do
		if path:sub(1, #folder) == folder then return true end
	end
	return false
end

---@param module string one of ours
---@return string path
function files.of_module(module) return OUR_FOLDERS[1] .. module:gsub("%.", "/") .. ".lua" end

---An empty file is valid Lua, but it is far likelier to be one whose save has only begun.
---@param path string
---@return boolean
function files.is_empty(path)
	local file <close> = io.open(path, "rb")
	return file ~= nil and file:read(0) == nil
end

---Takes the modules of this folder out of `package.loaded`, so that their code goes when the reload is over.
function files.unload()
	for name in pairs(package.loaded) do
		if type(name) == "string" and name:find "^skyloom%.internal%.reload%." then package.loaded[name] = nil end
	end
end

return files
