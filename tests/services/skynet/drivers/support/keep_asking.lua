-- Asks a server without end, and says how each try went.
local databases = require "databases"
local skynet = require "skynet"

skynet.start(function()
	skynet.fork(function()
		while true do
			skynet.error "tick"
			skynet.sleep(5)
		end
	end)
	local driver = skynet.getenv "driver"
	local db = databases[driver]()
	local statement = driver == "mysql" and db:prepare "SELECT ? AS echo"
	local function echo() return statement and db:execute(statement, "hello")[1].echo or db:echo "hello" end
	skynet.fork(function()
		while true do
			skynet.error(select(2, pcall(echo)) == "hello" and "answered" or "failed")
			skynet.sleep(2)
		end
	end)
end)
