-- Reloads a service's file: in `size` services at one save, or `size` times in one.
local skynet = require "skynet"
local control = require "skyloom.internal.kit.control"
local report = require "report"

local WARM_UP = 300
local PEER = assert(io.open(assert(package.searchpath("peer", package.path)))):read "a"

---@param edition integer
local function save(edition)
	local command = ("local EDITION = %d\nfunction command.edition() return EDITION + %d end\n"):format(edition, edition)
	report.write_file("edited.lua", (PEER:gsub("skynet%.start", command .. "%0")))
end

---@type table<string, fun(size: integer)>
local kinds = {}

function kinds.services(size)
	local all = {}
	for index = 1, size do all[index] = skynet.newservice "edited" end
	skynet.sleep(50)
	local began = skynet.hpc()
	save(1)
	for _, service in ipairs(all) do
		while skynet.call(service, "lua", "edition") ~= 2 do skynet.sleep(1) end
	end
	report.figure("delay", (skynet.hpc() - began) / 1e6, "ms")
end

function kinds.repeats(size)
	local service = skynet.newservice "edited"

	---@return number lua_kibibytes, number resident_bytes
	local function after_reloads(first, last)
		for edition = first, last do
			save(edition)
			assert(control "reload")
			assert(skynet.call(service, "lua", "edition") == 2 * edition)
		end
		local kibibytes = 0
		for _, each in ipairs { service, "skyloom.control" } do
			skynet.call(each, "debug", "GC")
			kibibytes = kibibytes + skynet.call(each, "debug", "MEM")
		end
		collectgarbage()
		return kibibytes, report.resident_bytes()
	end

	local lua_before, resident_before = after_reloads(1, WARM_UP)
	local lua_after, resident_after = after_reloads(WARM_UP + 1, WARM_UP + size)
	report.figure("lua", math.max(lua_after - lua_before, 0), "KiB")
	report.figure("resident", math.max(resident_after - resident_before, 0) / 1024, "KiB")
end

skynet.start(function()
	save(0)
	kinds[skynet.getenv "kind"](math.tointeger(skynet.getenv "size") --[[@as integer]])
	report.finish()
end)
