-- The tickets that wait for one mode. Nothing here waits.
local search = require "skyloom.internal.matchmaking.search"

---@class skyloom.internal.Ticket
---@field id string
---@field number integer its place in the order of arrival
---@field mode string
---@field players integer[]
---@field rating number
---@field data string encoded
---@field since number when it arrived
---@field place? integer in its pool's list
---@field team? integer|false from when a pass has given it a match

---@class skyloom.internal.Pool
---@field rules skyloom.internal.ModeRules
---@field tickets skyloom.internal.Ticket[] in no order
local Pool = {}
Pool.__index = Pool

---@param ticket skyloom.internal.Ticket
function Pool:add(ticket)
	-- False reserves the field, so a pass does not have to grow the table of every ticket that it matches.
	ticket.place, ticket.team = #self.tickets + 1, false
	self.tickets[ticket.place] = ticket
end

---@param ticket skyloom.internal.Ticket
function Pool:remove(ticket)
	local tickets, place = self.tickets, ticket.place
	if not place then return end
	local last = tickets[#tickets]
	tickets[place], last.place = last, place
	tickets[#tickets], ticket.place = nil, nil
end

---The tickets that it returns leave the pool.
---@param now number
---@return skyloom.internal.Ticket[][] matches
---@return skyloom.internal.Ticket[] expired
function Pool:pass(now)
	local tickets, timeout = self.tickets, self.rules.timeout
	local matches, expired, staying, count = search.pass(tickets, self.rules, now), {}, {}, 0
	for index = 1, #tickets do
		local ticket = tickets[index]
		if ticket.team then
			ticket.place = nil
		elseif now - ticket.since >= timeout then
			ticket.place, expired[#expired + 1] = nil, ticket
		else
			count = count + 1
			ticket.place, staying[count] = count, ticket
		end
	end
	self.tickets = staying
	return matches, expired
end

---@param rules skyloom.internal.ModeRules
---@return skyloom.internal.Pool
return function(rules)
	return setmetatable({ rules = rules, tickets = {} }, Pool)
end
