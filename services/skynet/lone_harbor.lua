-- What the stock services `cdummy` and `cslave` do, for a game's own bootstrap that starts one as ".cslave".
local harbor = require "skynet.harbor"
local skynet = require "skynet"

local command = {
	REGISTER = harbor.globalname,
	QUERYNAME = harbor.queryname,
	LINK = harbor.link,
	CONNECT = harbor.connect,
	LINKMASTER = harbor.linkmaster,
}

return function()
	if not skynet.getenv "standalone" then
		error('Skyloom has no multi-node harbor: set "harbor = 0", and join the nodes with skynet.cluster', 0)
	end
	skynet.dispatch("lua", function(_, _, name, ...) skynet.retpack(command[name](...)) end)
end
