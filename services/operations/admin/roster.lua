-- The services of the node, with what each has been doing lately.
local skynet = require "skynet"
local json = require "skyloom.json"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"
local text = require "skyloom.internal.operations.admin.text"
local timer = require "skyloom.timer"

local MOST_ROWS = 100
-- Rates are taken over a span between these, in seconds.
local SHORTEST_SPAN, LONGEST_SPAN = 0.25, 5
local ORDERS = { cpu = true, mailbox = true, memory = true, rate = true }

local roster = { ANSWER_SECONDS = 3 }

---@type { at: number, services: table<integer, skyloom.internal.ServiceFigures> }?
local earlier

---@param label string
---@return string
local function name_of(label)
	return (label:gsub("^snlua ", ""))
end

---@return table[] rows
local function read_rows()
	if not earlier or timer.now() - earlier.at > LONGEST_SPAN then
		earlier = { at = timer.now(), services = services.list() }
	end
	local before = earlier
	if timer.now() - before.at < SHORTEST_SPAN then skynet.sleep(math.ceil(SHORTEST_SPAN * 100)) end
	earlier = { at = timer.now(), services = services.list() }
	local rows, seconds = {}, earlier.at - before.at
	for address, now in pairs(earlier.services) do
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
function roster.list(order, filter, only)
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
	return { rows = table.move(rows, 1, math.min(#rows, MOST_ROWS), 1, json.array()), total = #rows }
end

---Raises unless that is a Lua service.
---@param address any
---@return table<integer, skyloom.internal.ServiceFigures> all
function roster.expect_lua(address)
	local all = services.list()
	if not all[address] then error("there is no such service: it may have ended", 0) end
	if not all[address].label:find "^snlua " then error("this service is written in C++, and has no Lua to show", 0) end
	return all
end

---Calls a service that may be stuck, and raises if it does not answer soon.
---@param address integer|string
---@return any ...
function roster.ask(address, ...)
	return service.within(roster.ANSWER_SECONDS, skynet.call, address, ...)
end

---@param name string of its file
---@return integer? address
function roster.find(name)
	for address, each in pairs(services.list()) do
		if each.label == "snlua " .. name then return address end
	end
end

---@param all table<integer, skyloom.internal.ServiceFigures>
---@param address integer
---@return { address: integer, name: string?, absent: boolean }? mention nil for the address that stands for nobody
function roster.mention(all, address)
	if address == 0 then return nil end
	return { address = address, name = all[address] and name_of(all[address].label), absent = not all[address] }
end

---@param address any
---@return table[] groups of coroutines that wait at the same place for the same thing
function roster.waiting(address)
	local all = roster.expect_lua(address)
	local answered, groups = pcall(roster.ask, address, "debug", "WAITING")
	if not answered then error("It does not answer: it is stuck or far behind. A profile shows what it runs.", 0) end
	for _, group in ipairs(groups) do
		for _, role in ipairs { "callee", "caller" } do group[role] = roster.mention(all, group[role]) end
	end
	return json.array(groups)
end

return roster
