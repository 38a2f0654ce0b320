-- Shares a table of over 50 MB. Each line that the port gets names the next step.
local sharetable = require "skynet.sharetable"
local skynet = require "skynet"
local socket = require "skynet.socket"

local ROWS, READERS = 150000, 40
local role = ...

local SOURCE = [[
	local before, rows = collectgarbage "count", {}
	for id = 1, ... do rows[id] = { id = id, name = ("item %d "):format(id):rep(12), drops = { id, id + 1 } } end
	assert(collectgarbage "count" - before > 50 * 1024)
	return rows
]]

local steps = {}

function steps.load() sharetable.loadstring("big", SOURCE, ROWS) end

function steps.read()
	for i = 1, READERS do skynet.newservice(SERVICE_NAME, i == 1 and "all" or "few") end
end

local function read()
	local rows = sharetable.query "big"
	for id = 1, ROWS, role == "all" and 1 or ROWS // 20 do assert(rows[id].drops[2] == id + 1) end
end

skynet.start(function()
	if role then return read() end
	socket.start(socket.listen("127.0.0.1", tonumber(skynet.getenv "port")), function(id)
		socket.start(id)
		for step in function() return socket.readline(id) or nil end do
			steps[step]()
			skynet.yield()
			skynet.error("done:", step, require("skynet.memory").mallctl "stats.allocated")
		end
	end)
end)
