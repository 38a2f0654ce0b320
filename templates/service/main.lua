local skynet = require "skynet"
require "skynet.manager"

skynet.start(function()
	local primes = skynet.launch("primes", 1000000) or error "build the service first"
	skynet.error(table.concat(skynet.call(primes, "lua", "between", 10, 30), " "))
end)
