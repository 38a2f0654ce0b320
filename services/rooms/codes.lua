-- The codes by which people find a room, and how they differ from ids.
local secrets = require "skyloom.internal.gateway.secrets"

-- No 0, O, 1 or I, which people mistake for one another.
local LETTERS, LENGTH = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789", 6

local codes = { ID_BYTES = 12 }

local ID_START, LONGEST_ID = "^" .. ("%x%x"):rep(codes.ID_BYTES), 100

---@return string
function codes.new()
	return (secrets.random_hex(LENGTH):gsub("..", function(byte)
		local index = tonumber(byte, 16) % #LETTERS + 1
		return LETTERS:sub(index, index)
	end))
end

---@param typed string in either case, with any spaces and hyphens
---@return string
function codes.normalize(typed)
	return (typed:upper():gsub("[%s-]", ""))
end

---@param key string an id, or what a person has typed for a code
---@return boolean is_id whether or not it names a room
function codes.is_id(key)
	return #key <= LONGEST_ID and key:find(ID_START) ~= nil
end

return codes
