-- Keeps the subscribers of each channel of `skynet.multicast`, and hands them what is published.
local skynet = require "skynet"
local redirect = require("skyloom.internal.api.requests").redirect

---@type table<integer, table<integer, true>>
local subscribers = {}
local last_number = 0

---@type table<string, fun(source: integer, number: integer, bytes: string): integer?>
local command = {}

function command.NEW()
	last_number = last_number + 1
	subscribers[last_number] = {}
	return last_number
end

function command.DEL(_, number) subscribers[number] = nil end

function command.SUB(source, number)
	if subscribers[number] then subscribers[number][source] = true end
end

function command.USUB(source, number)
	if subscribers[number] then subscribers[number][source] = nil end
end

function command.PUB(source, number, bytes)
	local group = subscribers[number] or {}
	for address in pairs(group) do
		if not redirect(address, source, skynet.PTYPE_MULTICAST, 0, bytes) then group[address] = nil end
	end
end

skynet.start(function()
	skynet.dispatch("lua", function(_, source, name, ...) skynet.retpack(command[name](source, ...)) end)
end)
