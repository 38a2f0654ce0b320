local files = {}

---An empty file is valid Lua, but it is far likelier to be one whose save has only begun.
---@param path string
---@return boolean
function files.is_empty(path)
	local file <close> = io.open(path, "rb")
	return file ~= nil and file:read(0) == nil
end

---Takes the modules of this folder out of `package.loaded`, so that their code is collected after the reload.
function files.unload()
	for name in pairs(package.loaded) do
		if type(name) == "string" and name:find "^skyloom%.internal%.reload%.[^.]*$" then package.loaded[name] = nil end
	end
end

return files
