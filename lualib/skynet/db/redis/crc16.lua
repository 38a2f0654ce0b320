-- CRC-16/XMODEM, by which Redis Cluster gives a key its slot.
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
	for place = 1, #text do
		sum = (sum & 0xff) << 8 ~ remainders[sum >> 8 ~ text:byte(place)]
	end
	return sum
end
