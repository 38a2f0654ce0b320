-- Lists the node's services with their recent load, and queries those that may be stuck.
local skynet = require "skynet"
local json = require "skyloom.json"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"
local text = require "skyloom.internal.operations.admin.text"
local time = require "skyloom.internal.kit.time"

local MAX_ROWS = 100
-- Rates are measured over an interval between these, in seconds.
local MIN_INTERVAL, MAX_INTERVAL = 0.25, 5
local ORDERS = { cpu = true, mailbox = true, memory = true, rate = true }

local inspector = { TIMEOUT = 3 }

---@type { at: number, services: table<integer, skyloom.internal.ServiceFigures> }?
local snapshot

---@param label string
---@return string
local function name_of(label)
	return (label:gsub("^snlua ", ""))
end

---@return table[] rows
local function read_rows()
	if not snapshot or time.now() - snapshot.at > MAX_INTERVAL then
		snapshot = { at = time.now(), services = services.list() }
	end
	local before = snapshot
	if time.now() - before.at < MIN_INTERVAL then time.sleep(MIN_INTERVAL) end
	snapshot = { at = time.now(), services = services.list() }
	local rows, seconds = {}, snapshot.at - before.at
	for address, now in pairs(snapshot.services) do
		local was = before.services[address] or { cpu = 0, turn = 0, messages = 0 }
		rows[#rows + 1] = {
			address = address,
			name = name_of(now.label),
			cpu = math.min(math.max(now.cpu + now.turn - was.cpu - was.turn, 0) / seconds, 1),
			rate = (now.messages - was.messages) / seconds,
			mailbox = now.mailbox,
			memory = now.memory,
		}
	end
	return rows
end

---@param order any
---@param filter string a part of a name or an address
---@param only? integer an address
---@return { rows: table[], total: integer }
function inspector.list(order, filter, only)
	if not ORDERS[order] then error('"order" is "cpu", "mailbox", "memory" or "rate"', 0) end
	local rows, has_filter = {}, text.finder(filter)
	for _, row in ipairs(read_rows()) do
		local matches = filter == "" or has_filter(skynet.address(row.address) .. " " .. row.name)
		if matches and row.address == (only or row.address) then rows[#rows + 1] = row end
	end
	table.sort(rows, function(one, other)
		if one[order] ~= other[order] then return one[order] > other[order] end
		return one.address < other.address
	end)
	return { rows = table.move(rows, 1, math.min(#rows, MAX_ROWS), 1, json.array()), total = #rows }
end

---Raises unless that is a Lua service.
---@param address any
---@return table<integer, skyloom.internal.ServiceFigures> all
function inspector.expect_lua(address)
	local all = services.list()
	if not all[address] then error("there is no such service: it may have ended", 0) end
	if not all[address].label:find "^snlua " then error("this service is in C or C++, and has no Lua to show", 0) end
	return all
end

---Calls a service that may be stuck, and raises if it does not reply in time.
---@param address integer|string
---@return any ...
function inspector.call(address, ...)
	return service.within(inspector.TIMEOUT, skynet.call, address, ...)
end

---@param name string of its file
---@return integer? address
function inspector.find(name)
	for address, each in pairs(services.list()) do
		if each.label == "snlua " .. name then return address end
	end
end

---@param all table<integer, skyloom.internal.ServiceFigures>
---@param address integer
---@return { address: integer, name: string?, absent: boolean }? reference nil for the address 0
function inspector.reference(all, address)
	if address == 0 then return nil end
	return { address = address, name = all[address] and name_of(all[address].label), absent = not all[address] }
end

---@param address any
---@return table[] groups of coroutines that wait at the same place for the same thing
function inspector.waiting(address)
	local all = inspector.expect_lua(address)
	local ok, groups = pcall(inspector.call, address, "debug", "WAITING")
	if not ok then error("It does not answer: it is stuck or far behind. A profile shows what it runs.", 0) end
	for _, group in ipairs(groups) do
		for _, role in ipairs { "callee", "caller" } do group[role] = inspector.reference(all, group[role]) end
	end
	return json.array(groups)
end

return inspector
