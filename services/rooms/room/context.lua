-- What the modules of a room's service share: the room, its file, and the work that must end before it exits.
local skynet = require "skynet"
local logger = require "skyloom.internal.api.logger"
local new_latch = require "skyloom.internal.kit.latch"
local refusal = require "skyloom.internal.kit.refusal"
local values = require "skyloom.internal.wire.values"
local world = require "skyloom.internal.rooms.sync.world"

---@class skyloom.RoomContext
---@field room skyloom.Room
---@field game skyloom.RoomRules what the room's file returns; read at each use, so that a reload takes effect
---@field world userdata
---@field directory integer its address
---@field group string the name of the group of the room's players
---@field tick_rate integer
---@field window integer how many frames a client may leave unacknowledged
---@field log skyloom.Log
---@field closing? string the reason
---@field close fun(reason: string)
---@field emptied skyloom.Latch opens when `on_close` has returned and every seat is gone
local context = { emptied = new_latch() }

---@type table<skyloom.Entity, true> removed entities too, since they still hide their fields
context.spawned = setmetatable({}, { __mode = "k" })

local NOBODY = 0

local unfinished, all_finished = 0, {}
local Work = setmetatable({}, {
	__close = function()
		unfinished = unfinished - 1
		if unfinished == 0 then skynet.wakeup(all_finished) end
	end,
})

---Returns a value for a `<close>` variable. The service does not exit until that is closed.
---@return table
function context.keep_alive()
	unfinished = unfinished + 1
	return Work
end

---As `skynet.fork`, but the service does not exit until `job` has ended.
---@param job function
function context.fork(job, ...)
	local work = context.keep_alive()
	skynet.fork(function(...)
		local _ <close> = work
		job(...)
	end, ...)
end

function context.await_work()
	while unfinished > 0 do
		skynet.wait(all_finished)
	end
end

---@param what string
---@param failure any
function context.log_failure(what, failure)
	logger.error(("%s (room=%s kind=%s): %s"):format(what, context.room.id, context.room.kind, failure))
end

---Runs a hook, and logs its failure.
---@param name string
function context.run_hook(name, ...)
	local hook = context.game[name]
	if not hook then return end
	local ok, failure = xpcall(hook, refusal.trace, context.room, ...)
	if not ok then context.log_failure(name .. " failed", failure) end
end

---@param name "seat"|"listing"|"closing"
function context.report(name, ...)
	skynet.send(context.directory, "lua", "report", context.room.id, name, ...)
end

---Returns the data of a push or a reply, without the fields that its entities and the state hide in a frame.
---@param data any
---@param player? integer the receiver; nil for a broadcast
---@return any
function context.visible(data, player)
	if type(data) ~= "table" or not context.world then return data end
	return world.visible(context.world, player or NOBODY, false, data, context.spawned, context.room.state)
end

---Removes hidden fields, since a game passes lists of rooms on to its clients.
---@param tags table changed in place
---@return table tags
local function without_hidden(tags)
	for name, value in pairs(tags) do
		if type(name) == "string" and name:find "^_" then
			tags[name] = nil
		elseif type(value) == "table" then
			tags[name] = world.visible(context.world, NOBODY, true, value, context.spawned)
		end
	end
	return tags
end

local published_tags, published_lock

---Sends the room's tags and lock to the directory, if they have changed.
---@param force? boolean for when the private fields have changed
function context.publish(force)
	local room = context.room
	if type(room.tags) ~= "table" then error("room.tags must stay a table", 0) end
	local tags, locked = values.encode("room.tags", room.tags), not not room.locked
	if tags == published_tags and locked == published_lock and not force then return end
	published_tags, published_lock = tags, locked
	local listing = { tags = values.decode(tags), locked = locked, shown_tags = without_hidden(values.decode(tags)) }
	context.report("listing", values.encode("room", listing))
end

return context
