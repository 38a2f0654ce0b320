-- What a reload needs to know of one version of a file. It is packed, so that one service can make it for all.
local skynet = require "skynet"
local add_labels = require "skyloom.internal.reload.labels"
local bytecode = require "skyloom.internal.reload.bytecode"

---@param path string
---@param bytes string
---@return string packed a list of prototypes, the top level's first, whose `children` are places in that list
return function(path, bytes)
	local main = bytecode.parse(bytes)
	if main.upvalues[1].name == "?" then error(path .. " is compiled without the names that a reload needs", 0) end
	add_labels(main)
	local all, declared = { main }, {}
	for _, variable in ipairs(main.locals) do declared[variable.name] = true end
	for _, prototype in ipairs(all) do
		for index, child in ipairs(prototype.children) do
			all[#all + 1] = child
			prototype.children[index] = #all --[[@as any]]
		end
		prototype.code, prototype.constants, prototype.locals = nil, nil, nil
	end
	return skynet.packstring(all, declared)
end
