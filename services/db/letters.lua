-- Checks a letter when it is posted: one that the database refused would block every save of its sender.
local values = require "skyloom.internal.wire.values"

local MAX_NAME = 200

local letters = {}

---Raises, at the caller's caller, if the letter cannot be stored.
---@param to any
---@param name any
---@param data any
---@return string body
function letters.encode(to, name, data)
	if math.type(to) ~= "integer" then error(("cannot post to a %s: a player's id is an integer"):format(type(to)), 3) end
	if type(name) ~= "string" then error(("a letter's name is a string, not a %s"):format(type(name)), 3) end
	if #name > MAX_NAME or not utf8.len(name) or name:find("\0", 1, true) then
		error(("a letter's name is UTF-8 text of up to %d bytes"):format(MAX_NAME), 3)
	end
	return values.encode("letter", data)
end

---Set by the service's client that posts letters with the recipient `false`. It runs once some of those are stored.
---@type fun()?
letters.on_service_mail = nil

---@param posts skyloom.Posts that have just been stored
function letters.announce(posts)
	for index = 1, #posts, 4 do
		if not posts[index] then return letters.on_service_mail() end
	end
end

return letters
