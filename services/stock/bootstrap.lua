-- The first service: it starts the stock services that programs expect, and then the game's own.
local skynet = require "skynet.manager"

skynet.start(function()
	if not skynet.getenv "standalone" then
		if tonumber(skynet.getenv "harbor") ~= 0 and skynet.getenv "master" then skynet.newservice "cslave" end
		skynet.setenv("standalone", "true")
	end
	skynet.newservice "launcher"
	skynet.name("DATACENTER", skynet.newservice "datacenterd")
	skynet.newservice "service_mgr"
	-- For `skynet.cluster`, the same key names a file.
	if (skynet.getenv "cluster" or ""):find "://" then skynet.newservice "skyloom.cluster" end
	skynet.newservice(skynet.getenv "start" or "main")
	skynet.exit()
end)
