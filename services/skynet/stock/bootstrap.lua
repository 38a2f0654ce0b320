-- The first service: it starts the stock services that programs expect, and then the game's own.
local skynet = require "skynet.manager"
local node_state = require "skyloom.internal.api.node_state"
local check_config = require "skyloom.internal.kit.config_typos"

skynet.start(function()
	local _ <close> = check_config()
	if not skynet.getenv "standalone" then
		if tonumber(skynet.getenv "harbor") ~= 0 and skynet.getenv "master" then skynet.newservice "cslave" end
		skynet.setenv("standalone", "true")
	end
	skynet.newservice "launcher"
	skynet.name("DATACENTER", skynet.newservice "datacenterd")
	skynet.newservice "service_mgr"
	local before_game = node_state.before_game()
	if before_game then require(before_game)() end
	skynet.newservice(skynet.getenv "start" or "main")
	skynet.exit()
end)
