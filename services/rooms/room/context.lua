-- What the parts of a room's service share: the room, the game's rules, and the work that must end before it exits.
local skynet = require "skynet"
local logger = require "skyloom.internal.api.logger"
local new_latch = require "skyloom.internal.kit.latch"
local refusal = require "skyloom.internal.kit.refusal"
local values = require "skyloom.internal.wire.values"
local worlds = require "skyloom.internal.rooms.sync.world"

---@class skyloom.RoomStage
---@field room skyloom.Room
---@field game skyloom.RoomRules read at each use, so that a reload takes effect
---@field world userdata
---@field directory integer its address
---@field group string the name of the group of the room's players
---@field window integer how many frames a client may leave unacknowledged
---@field log skyloom.Log
---@field closing? string the reason
---@field close fun(reason: string)
---@field emptied skyloom.Latch opens when `on_close` has returned and every seat is gone
local stage = { emptied = new_latch() }

---@type table<skyloom.Entity, true> an entity keeps its secrets after it has been removed
stage.spawned = setmetatable({}, { __mode = "k" })

local NOBODY = 0

local unfinished, all_finished = 0, {}
local Work = setmetatable({}, {
	__close = function()
		unfinished = unfinished - 1
		if unfinished == 0 then skynet.wakeup(all_finished) end
	end,
})

---Gives a value for a `<close>` variable. The service does not exit until that is closed.
---@return table
function stage.work()
	unfinished = unfinished + 1
	return Work
end

---As `skynet.fork`, but the service does not exit until `job` has ended.
---@param job function
function stage.fork(job, ...)
	local work = stage.work()
	skynet.fork(function(...)
		local _ <close> = work
		job(...)
	end, ...)
end

function stage.await_work()
	while unfinished > 0 do
		skynet.wait(all_finished)
	end
end

---@param what string
---@param failure any
function stage.log_failure(what, failure)
	logger.error(("%s (room=%s kind=%s): %s"):format(what, stage.room.id, stage.room.kind, failure))
end

---Runs a hook whose failure nobody waits to hear of.
---@param name string
function stage.notify(name, ...)
	local hook = stage.game[name]
	if not hook then return end
	local ok, failure = xpcall(hook, refusal.trace, stage.room, ...)
	if not ok then stage.log_failure(name .. " failed", failure) end
end

---@param name "seated"|"unseated"|"listing"|"closing"
---@param detail any
function stage.report(name, detail)
	skynet.send(stage.directory, "lua", "report", stage.room.id, name, detail)
end

---The data of a push or a reply, in which entities and the state hide what they hide in a frame.
---@param data any
---@param player? integer who gets it, unless many do
---@return any
function stage.visible(data, player)
	if type(data) ~= "table" or not stage.world then return data end
	return worlds.visible(stage.world, player or NOBODY, false, data, stage.spawned, stage.room.state)
end

---A game hands lists of rooms to its clients.
---@param tags table it is changed
---@return table tags
local function without_secrets(tags)
	for name, value in pairs(tags) do
		if type(name) == "string" and name:find "^_" then
			tags[name] = nil
		elseif type(value) == "table" then
			tags[name] = worlds.visible(stage.world, NOBODY, true, value, stage.spawned)
		end
	end
	return tags
end

local published

---Tells the directory what lists show of the room and filter by, if that has changed.
---@param anew? boolean the rules of what is hidden have changed
function stage.publish(anew)
	local room = stage.room
	if type(room.tags) ~= "table" then error("room.tags must stay a table", 0) end
	local encoded = values.encode("room", { tags = room.tags, locked = not not room.locked })
	if encoded == published and not anew then return end
	published = encoded
	local listing = values.decode(encoded)
	listing.shown_tags = without_secrets(values.decode(encoded).tags)
	stage.report("listing", values.encode("room", listing))
end

return stage
