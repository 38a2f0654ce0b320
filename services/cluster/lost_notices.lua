-- Notices of letters, bans and revocations travel through NATS. When some may have been lost, the gateway checks the
-- database. A node that is cut off and has such a notice increments a row there, which all nodes poll.
local skynet = require "skynet"
local services = require "skyloom.internal.api.services"
local storage = require "skyloom.internal.db.storage"

-- No service has a name with a space.
local ROW = "skyloom lost notices"
local READ = "SELECT epoch FROM skyloom_singletons WHERE name = ?"
local INCREMENT = [[INSERT INTO skyloom_singletons AS stored VALUES (?, 1)
	ON CONFLICT (name) DO UPDATE SET epoch = stored.epoch + 1]]

local lost_notices = {}

local seen, has_unreported, is_checking = 0, false, false

---Has the gateway check the database. It never yields.
function lost_notices.recheck()
	local gateway = services.resolve "skyloom.gateway"
	if gateway then skynet.send(gateway, "lua", "recheck") end
end

---Call it every few seconds.
function lost_notices.check()
	if is_checking or not services.resolve "skyloom.gateway" then return end
	is_checking = true
	local _ <close> = setmetatable({}, { __close = function() is_checking = false end })
	if has_unreported then
		has_unreported = false
		if not storage.try("execute", INCREMENT, ROW) then has_unreported = true end
	end
	local ok, rows = storage.try("query", READ, ROW)
	if not ok or not rows[1] or rows[1].epoch == seen then return end
	seen = rows[1].epoch
	lost_notices.recheck()
end

---This node has a notice for the others, and cannot send it.
function lost_notices.report()
	has_unreported = true
	lost_notices.check()
end

return lost_notices
