-- Hosts a service of `skynet.service`. Its code comes with the first request, which is answered once it has started.
local skynet = require "skynet"

local name = table.concat({ ... }, " ")

---@param code string
local function initialize(_, _, _, code, ...)
	local start
	rawset(skynet, "start", function(body) start = body end)
	skynet.dispatch("lua", function() error(("the service %q has no dispatch function"):format(name), 0) end)
	assert(load(code, name, "b"))(...)
	if start then start() end
	skynet.ret()
end

skynet.start(function() skynet.dispatch("lua", initialize) end)
