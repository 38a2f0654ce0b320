local skynet = require "skynet"
local db = require "skyloom.db"
local service = require "skyloom.service"

local count = 0
local command = {}

function command.add()
	count = count + 1
	return count
end

function command.store() db.set("count", count) end

function command.store_slowly()
	db.transaction(function()
		command.store()
		skynet.sleep(100)
	end)
end

service.start { name = ".counter", commands = command, on_stop = command.store }
