-- A local address for a service on another node. Its arguments are that node's sender, and the service.
local skynet = require "skynet.manager"

local sender, name = assert(math.tointeger((...))), table.concat({ ... }, " ", 2)
local target = math.tointeger(name) or name

skynet.register_protocol {
	name = "forwarded",
	id = skynet.PTYPE_SYSTEM,
	unpack = skynet.tostring,
	dispatch = function(session, _, payload)
		if session == 0 then return skynet.send(sender, "lua", "push", target, payload) end
		skynet.ret(skynet.rawcall(sender, "lua", skynet.packstring("req", target, payload)))
	end,
}

local FORWARDED = { [skynet.PTYPE_LUA] = true, [skynet.PTYPE_SNAX] = true }

skynet.filter(function(type, ...) return FORWARDED[type] and skynet.PTYPE_SYSTEM or type, ... end, function() end)
