local gateway = require "skyloom.gateway"

require("skyloom.service").start {
	on_start = function() gateway.open { agent = "player", listen = "ws://127.0.0.1:0" } end,
}
