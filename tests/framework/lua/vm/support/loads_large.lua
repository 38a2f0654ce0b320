-- Reports what a service takes that has loaded a large module.
local skynet = require "skynet"

if ... then
	require "large"
	return skynet.start(function() end)
end

skynet.start(function()
	skynet.newservice(SERVICE_NAME, "first")
	skynet.error("heap:", math.floor(skynet.call(skynet.newservice(SERVICE_NAME, "second"), "debug", "MEM")))
end)
