-- Posts the room's letters. Those of a handler that can refuse are held until it has ended well.
local context = require "skyloom.internal.rooms.room.context"
local current_task = require("skyloom.internal.api.coroutines").current
local outcome = require "skyloom.internal.kit.outcome"
local values = require "skyloom.internal.wire.values"

local outbox = {}

---@alias skyloom.internal.RoomLetter { to: integer, name: string, body: string, key: string }

---The letters of one handler. Closing it drops those that have not been released.
---@class skyloom.internal.HeldLetters
---@field [integer] skyloom.internal.RoomLetter
---@field task thread
local Held = {}
Held.__index = Held

---@type table<thread, skyloom.internal.HeldLetters> by task, since ticks and forks run while a handler waits
local held_by = {}
local last_letter = 0
---@type skyloom.internal.HeldLetters? an empty one to use again, since few inputs post anything
local spare

---@param letter skyloom.internal.RoomLetter
local function deliver(letter)
	local mail = require "skyloom.mail"
	local ok, failure = pcall(mail.post, letter.to, letter.name, values.decode(letter.body), letter.key)
	if not ok then context.log_failure(("the letter %q is lost"):format(letter.name), failure) end
end

---@param to integer
---@param name string
---@param body string as `letters.encode` returns it
function outbox.post(to, name, body)
	last_letter = last_letter + 1
	local letter = { to = to, name = name, body = body, key = ("room %s %d"):format(context.room.id, last_letter) }
	local held = held_by[current_task()]
	if held then held[#held + 1] = letter else context.fork(deliver, letter) end
end

---Holds what the running handler posts from now on. Keep the result in a `<close>` variable.
---@return skyloom.internal.HeldLetters
function outbox.hold()
	local held = spare or setmetatable({}, Held)
	spare, held.task = nil, current_task()
	held_by[held.task] = held
	return held
end

---@return boolean has_held the running handler has posted a letter that is held
function outbox.has_held()
	local held = held_by[current_task()]
	return held ~= nil and #held > 0
end

---Posts the letters.
function Held:release()
	for index = 1, #self do context.fork(deliver, self[index]) end
end

function Held:__close()
	held_by[self.task] = nil
	if not self[1] then spare = self end
end

---As `outcome.encoded`. What `work` posts is held until its result has been encoded.
---@param work function
---@return boolean ok, any result
function outbox.encoded(work, ...)
	local held <close> = outbox.hold()
	local ok, result = outcome.encoded(work, ...)
	if ok then held:release() end
	return ok, result
end

return outbox
