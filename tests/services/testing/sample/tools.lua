local skynet = require "skynet"
local service = require "skyloom.service"

local command = {}

function command.date() return os.date("!%Y-%m-%d %H:%M:%S"), os.time(), math.floor(skynet.time()) end
function command.preloaded() return rawget(_G, "PRELOADED") end
function command.roll() return math.random(1 << 40) end
function command.fail(reason) error(reason) end
function command.hang() skynet.wait() end
function command.crash() skynet.exit() end

function command.spin()
	while true do math.random() end
end

local collections = 0
function command.collections()
	setmetatable({}, { __gc = function() collections = collections + 1 end })
	return collections
end

service.start { name = ".tools", commands = command, restart = { limit = 2, within_seconds = 60, delay = 1 } }
