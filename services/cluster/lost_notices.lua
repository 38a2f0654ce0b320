-- Notices of letters, bans and revocations travel through NATS. When some may have been lost, the gateway looks in the
-- database. A node that is cut off tells the others of a ban there too, by counting up a row that they all watch.
local skynet = require "skynet"
local services = require "skyloom.internal.api.services"
local storage = require "skyloom.internal.db.storage"

-- No service has a name with a space.
local ROW = "skyloom lost notices"
local READ = "SELECT epoch FROM skyloom_singletons WHERE name = ?"
local COUNT_UP = [[INSERT INTO skyloom_singletons AS stored VALUES (?, 1)
	ON CONFLICT (name) DO UPDATE SET epoch = stored.epoch + 1]]

local lost_notices = {}

local seen, has_unreported, is_checking = 0, false, false

---It never yields.
function lost_notices.recheck()
	local gateway = services.resolve "skyloom.gateway"
	if gateway then skynet.send(gateway, "lua", "recheck") end
end

local function compare_with_database()
	if has_unreported then
		has_unreported = false
		if not storage.try("execute", COUNT_UP, ROW) then has_unreported = true end
	end
	local ok, rows = storage.try("query", READ, ROW)
	if not ok or not rows[1] or rows[1].epoch == seen then return end
	seen = rows[1].epoch
	lost_notices.recheck()
end

---Call it every few seconds.
function lost_notices.check()
	if is_checking or not services.resolve "skyloom.gateway" then return end
	is_checking = true
	local _ <close> = setmetatable({}, { __close = function() is_checking = false end })
	compare_with_database()
end

---This node has a notice for the others, and cannot send it.
function lost_notices.report()
	has_unreported = true
	lost_notices.check()
end

return lost_notices
