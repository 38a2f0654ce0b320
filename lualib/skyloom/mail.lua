-- Mail from a service that has no state to store it with, such as a room. Players use `player:post`.
local letters = require "skyloom.internal.db.letters"
local logger = require "skyloom.internal.api.logger"
local storage = require "skyloom.internal.db.storage"
local time = require "skyloom.internal.kit.time"
local units = require "skyloom.internal.kit.units"

local MAX_KEY = 200
local RETRY_PAUSE = 1

local mail = {}

---Stores a letter for `mail[name]` of a player, unless one with this key has gone to that player in the last 30 days.
---It waits until the letter would survive a power cut, through any outage. Raises if nobody has that id.
---Inside `db.transaction` or a player's handler it is a part of that, and raises if the database fails.
---@param to integer
---@param name string
---@param data any anything that can be stored
---@param key string names the occasion, such as "match 81"
---@return boolean posted false if the key was known, which in an outage may be due to this call's own retry
function mail.post(to, name, data, key)
	local body = letters.encode(to, name, data)
	if type(key) ~= "string" or #key == 0 or #key > MAX_KEY then
		error(("mail.post needs a key, a string of 1 to %d bytes by which it knows a repeat"):format(MAX_KEY), 2)
	end
	if not coroutine.isyieldable() then error("mail.post must be able to wait (call it after skynet.start)", 2) end
	local logged
	while true do
		local ok, result = storage.try("post_letter", to, key, name, body)
		if ok and result == nil then error(("cannot post to player %d: nobody has that id"):format(to), 2) end
		if ok then return result end
		if storage.in_transaction() or units.current() then error("mail.post failed: " .. result, 2) end
		if result ~= logged then logger.warn(("cannot post %q to player %d yet: %s"):format(name, to, result)) end
		logged = result
		storage.await(time.sleep, RETRY_PAUSE)
	end
end

return mail
