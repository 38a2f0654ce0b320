-- Logs which of the key `names` the certificate of the server at the key `server_port` is good for.
local skynet = require "skynet"
local socket = require "skynet.socket"
local tls = require "http.tlshelper"

skynet.start(function()
	local good = {}
	for name in skynet.getenv("names"):gmatch "%S+" do
		local id = assert(socket.open("127.0.0.1", skynet.getenv "server_port"))
		good[#good + 1] = pcall(tls.init_requestfunc(id, tls.newtls("client", tls.newctx(), name))) and name or nil
		socket.close(id)
	end
	skynet.error("outcome:", table.concat(good, " "))
end)
