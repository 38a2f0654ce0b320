-- Holds a connection, with a request under way, until it is killed.
local databases = require "databases"
local skynet = require "skynet"

local driver = ...

skynet.start(function()
	local db = databases[driver]()
	local id = driver == "mysql" and db:query("SELECT CONNECTION_ID() AS id")[1].id or db:client "id"
	skynet.fork(function()
		if driver == "mysql" then db:query "SELECT GET_LOCK('taken', 100)" else db:blpop("never", 0) end
	end)
	skynet.dispatch("lua", function() skynet.retpack(id) end)
end)
