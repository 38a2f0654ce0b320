-- For games that start this service, or ask it, by name. `skynet.sharedata` itself needs no service.
local sharedata = require "skynet.sharedata"
local skynet = require "skynet"

local command = { new = sharedata.new, update = sharedata.update, delete = sharedata.delete }

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...)
		local run = command[name] or error(("sharedatad has no command %s: use skynet.sharedata"):format(name), 0)
		skynet.retpack(run(...))
	end)
end)
