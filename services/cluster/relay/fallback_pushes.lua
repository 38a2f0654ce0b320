-- Pushes that go to a player if a service ends before it has settled them: one whose node dies cannot send them.
local skynet = require "skynet"
local router = require "skyloom.internal.gateway.router"
local watch = require "skyloom.internal.kit.watch"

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
			for each, push in pairs(broken) do router.push_reserved(each, push.name, push.data) end
		end)
	end
	open[service][player] = name and { name = name, data = data }
end

return promises
