-- Memory figures, in bytes. A service's is that of its Lua heap, and the node's is the kernel's for the process.
local skynet = require "skynet"
local services = require "skyloom.internal.api.services"

local memory = {}

---@return { ["stats.resident"]: integer, ["stats.mapped"]: integer, ["stats.active"]: integer }
function memory.jestat()
	local file <close> = assert(io.open "/proc/self/status")
	local status = file:read "a"
	---@param field string
	local function bytes(field) return tonumber(status:match(field .. ":%s*(%d+) kB")) * 1024 end
	local allocated = 0
	for _, size in pairs(memory.info()) do allocated = allocated + size end
	return {
		["stats.allocated"] = allocated,
		["stats.active"] = bytes "RssAnon",
		["stats.resident"] = bytes "VmRSS",
		["stats.mapped"] = bytes "VmData",
		["stats.retained"] = bytes "VmData" - bytes "RssAnon",
	}
end

---@param name string one of the names in `jestat`; any other returns 0
---@return integer
function memory.mallctl(name) return memory.jestat()[name] or 0 end

---@return integer
function memory.total() return memory.mallctl "stats.active" end

---Blocks are not counted, since that would slow every allocation.
---@return 0
function memory.block() return 0 end

---@return table<integer, integer> by address
function memory.info()
	local sizes = {}
	for address, service in pairs(services.list()) do sizes[address] = service.memory end
	return sizes
end

---@return integer
function memory.current() return math.floor(collectgarbage "count" * 1024) end

---Logs each service's figure.
function memory.dump()
	for address, size in pairs(memory.info()) do
		skynet.error(("%s -> %dkb"):format(skynet.address(address), size // 1024))
	end
end

---Logs the node's figures.
function memory.dumpinfo()
	for name, size in pairs(memory.jestat()) do skynet.error(name, size) end
end

function memory.dumpheap() error("Skyloom has no jemalloc heap profiler: use memory.info, or heaptrack", 2) end

---@param turn_on? boolean
---@return false is_on
function memory.profactive(turn_on)
	if turn_on then memory.dumpheap() end
	return false
end

return memory
