local skynet = require "skynet"
require "skynet.manager"

for number = 1, tonumber(skynet.getenv "pieces") do
	assert(loadfile(("piece%d.lua"):format(number)))
end

skynet.start(function() skynet.timeout(0, skynet.abort) end)
