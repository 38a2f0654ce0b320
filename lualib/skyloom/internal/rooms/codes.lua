-- Makes a code by which people find a room.
local secrets = require "skyloom.internal.secrets"

-- No 0, O, 1 or I, which people mistake for one another.
local LETTERS, LENGTH = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789", 6

---@return string
return function()
	return (secrets.random_hex(LENGTH):gsub("..", function(byte)
		local index = tonumber(byte, 16) % #LETTERS + 1
		return LETTERS:sub(index, index)
	end))
end
