-- The first service: it starts the stock services that programs expect, and then the game's own.
local skynet = require "skynet.manager"

skynet.start(function()
	skynet.newservice "launcher"
	skynet.newservice "service_mgr"
	skynet.newservice(skynet.getenv "start" or "main")
	skynet.exit()
end)
