-- CRC-16/XMODEM, which maps a key to its Redis Cluster slot.
local POLYNOMIAL = 0x1021

local remainders = {}
for byte = 0, 255 do
	local remainder = byte << 8
	for _ = 1, 8 do
		remainder = (remainder << 1 ~ (remainder >> 15) * POLYNOMIAL) & 0xffff
	end
	remainders[byte] = remainder
end

---@param text string
---@return integer
return function(text)
	local sum = 0
	for index = 1, #text do
		sum = (sum & 0xff) << 8 ~ remainders[sum >> 8 ~ text:byte(index)]
	end
	return sum
end
