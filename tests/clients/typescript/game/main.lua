local skynet = require "skynet"
local datacenter = require "skynet.datacenter"
local gateway = require "skyloom.gateway"

skynet.start(function()
	local function url(scheme, key) return ("%s://127.0.0.1:%s"):format(scheme, skynet.getenv(key)) end
	gateway.identity("club", function(proof) return proof.member end)
	-- It waits for the command `release`, and takes a proof only once.
	local shown = {}
	gateway.identity("slow", function(proof)
		if shown[proof.player] then return nil end
		shown[proof.player] = true
		datacenter.wait(proof.player)
		return proof.player
	end)
	gateway.open {
		agent = "player",
		agents = 2,
		listen = { url("wss", "port3"), url("tls", "port4"), url("ws", "port"), url("tcp", "port2") },
		certificate = "server.pem",
		key = "server.key",
		grace = 300,
		limits = load("return " .. skynet.getenv "limits")(),
	}
end)
