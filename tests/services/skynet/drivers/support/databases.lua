-- Connects to the servers that the test has started.
local skynet = require "skynet"

local databases = {}

function databases.options(given)
	local password = skynet.getenv "password"
	local options = { host = "127.0.0.1", port = tonumber(skynet.getenv "database_port"), auth = password }
	options.user, options.password, options.database, options.charset = "game", password, "game", "utf8mb4"
	for key, value in pairs(given or {}) do options[key] = value or nil end
	return options
end

function databases.mysql(given) return require("skynet.db.mysql").connect(databases.options(given)) end

function databases.redis(given) return require("skynet.db.redis").connect(databases.options(given)) end

-- Runs `job(1)` to `job(count)` side by side, and raises the first failure.
function databases.together(count, job)
	local left, failure, token = count, nil, {}
	for number = 1, count do
		skynet.fork(function()
			local succeeded, problem = pcall(job, number)
			failure, left = failure or not succeeded and problem, left - 1
			if left == 0 then skynet.wakeup(token) end
		end)
	end
	skynet.wait(token)
	if failure then error(failure, 0) end
end

function databases.fails_with(text, ...)
	local problem = require("case").fails(...)
	assert(problem:find(text, 1, true), problem)
end

-- Runs SQL that must succeed.
function databases.run(db, sql)
	local result = db:query(sql)
	return assert(not result.badresult, result.err) and result
end

return databases
