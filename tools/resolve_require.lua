-- A plug-in for the Lua language server: it finds the modules `skyloom.internal.*` as a node does.
local file_uri = require "file-uri"

---@param workspace string a URI
---@param name string
---@return string[]? uris nil leaves the name to the server
function ResolveRequire(workspace, name) -- luacheck: globals ResolveRequire
	local place = name:match "^skyloom%.internal%.(.*)"
	for _, folder in ipairs(place and { "services", "framework/lua" } or {}) do
		local uri = ("%s/%s/%s.lua"):format(workspace, folder, place:gsub("%.", "/"))
		local file <close> = io.open(file_uri.decode(uri))
		if file then return { uri } end
	end
end
