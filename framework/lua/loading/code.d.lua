---@meta skyloom.internal.loading.code
-- Files, and their versions in the code cache.

local code = {}

---Reads the file from disk, bypassing the cache. Raises at a syntax error.
---@param path string
---@return string bytecode
function code.compile(path) end

---@param lua_function function
---@return skyloom.reload.Prototype
function code.describe(lua_function) end

---@param lua_function function
---@return function closure of the same code, with new upvalues that are nil
function code.sibling(lua_function) end

---@param path string
---@return string? stamp changes when the file does; nil if there is no such file
function code.stamp(path) end

---@param bytes string
---@return integer
function code.digest(bytes) end

---@return [string][] rows with the path of each file in the cache
function code.paths() end

---@param path string
---@return string? bytecode what the cache holds
function code.latest(path) end

---@return [string, string, string][] rows with the path, name and bytecode of this service's files, in their order
function code.loaded() end

---@param files table<string, string> bytecode by path
---@return [integer, string][] rows with each service that has other bytecode for one of them, and that path
function code.outdated(files) end

---Makes `files` the versions to load, and sends each service a debug message. `adopt` blocks until all are sent.
---@param files table<string, string>
---@param services integer[]
---@param payload string
function code.publish(files, services, payload) end

---Notes that this service now runs that version.
---@param path string
---@param name string
---@param bytecode string
function code.adopt(path, name, bytecode) end

---@param name string
---@param package_path string
---@return string? path for a native module, that of its .d.lua file
function code.find_module(name, package_path) end

---Whether the file is Skyloom's own. Those go with the running binary, and are never reloaded.
---@param path string
---@return boolean
function code.is_ours(path) end

---@param path string
---@return string lines those that start with "--!", if the file is Skyloom's
function code.directives(path) end

---@return string label, string package_path, string package_cpath as they were when this service started
function code.launch_info() end

---While it is set, the service is not interrupted.
---@param is_reloading boolean
function code.set_reloading(is_reloading) end

---@param bytes? integer no limit, if left out
---@return integer before
function code.swap_memory_limit(bytes) end

return code
