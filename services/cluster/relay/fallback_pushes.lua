-- Pushes that go to a player if a service ends without cancelling them. A service whose node dies cannot send them.
local skynet = require "skynet"
local router = require "skyloom.internal.gateway.router"
local watch = require "skyloom.internal.kit.watch"

---@type table<integer, table<integer, { name: string, data: any }>> by service, and then by player
local pending = {}

---@param player integer
---@param name? string nil cancels the caller's push for that player
---@param data any
return function(player, name, data)
	local service = select(2, skynet.context())
	if not pending[service] then
		pending[service] = {}
		watch(service, function()
			local due = pending[service]
			pending[service] = nil
			for each, push in pairs(due) do router.push_reserved(each, push.name, push.data) end
		end)
	end
	pending[service][player] = name and { name = name, data = data }
end
