-- Pushes that go to a player if a service ends before it has settled them: one whose node dies cannot send them.
local skynet = require "skynet"
local roaming = require "skyloom.internal.cluster.roaming"
local watch = require "skyloom.internal.watch"

local promises = {}

---@type table<integer, table<integer, { name: string, data: any }>> by service, and then by player
local open = {}

---@param player integer
---@param name? string nil settles the caller's promise to that player
---@param data any
function promises.set(player, name, data)
	local service = select(2, skynet.context())
	if not open[service] then
		open[service] = {}
		watch(service, function()
			local broken = open[service]
			open[service] = nil
			for each, push in pairs(broken) do roaming.push_reserved(each, push.name, push.data) end
		end)
	end
	open[service][player] = name and { name = name, data = data }
end

return promises
