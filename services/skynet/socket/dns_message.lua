-- DNS queries and their answers, in RFC 1035's format.

local HEADER = ">c2I2I2I2I2I2"
local HEADER_SIZE = HEADER:packsize()
local RECURSION_DESIRED, IS_RESPONSE = 0x0100, 0x8000
local INTERNET, A, AAAA = 1, 1, 28
local MAX_NAME, MAX_LABEL = 253, 63

local message = {}

---@param id string two bytes
---@param name string
---@param ipv6? boolean
---@return string? query nil if DNS cannot carry the name
function message.query(id, name, ipv6)
	local labels = {}
	for label in (name:gsub("%.$", "") .. "."):gmatch "(.-)%." do
		if #label > MAX_LABEL or not label:find "^[%w_-]+$" then return nil end
		labels[#labels + 1] = string.pack("s1", label)
	end
	if #name > MAX_NAME then return nil end
	local header = HEADER:pack(id, RECURSION_DESIRED, 1, 0, 0, 0)
	return header .. string.pack(">zI2I2", table.concat(labels), ipv6 and AAAA or A, INTERNET)
end

---A name ends with an empty label or a pointer. Only its length matters, so a pointer is never followed.
---@param packet string
---@param position integer
---@return integer position
local function skip_name(packet, position)
	while true do
		local size = string.unpack("B", packet, position)
		if size == 0 then return position + 1 end
		if size > MAX_LABEL then return position + 2 end
		position = position + 1 + size
	end
end

---@param query string
---@param packet string
---@return string[]? addresses, integer? seconds
local function read_answer(query, packet)
	local id, flags, questions, records = HEADER:unpack(packet)
	if id ~= query:sub(1, 2) or flags & IS_RESPONSE == 0 or questions ~= 1 then return nil end
	if packet:sub(HEADER_SIZE + 1, #query):lower() ~= query:sub(HEADER_SIZE + 1):lower() then return nil end
	local wanted = string.unpack(">I2", query, #query - 3)
	local addresses, lifetime, position = {}, math.maxinteger, #query + 1
	for _ = 1, records do
		local kind, _, seconds, data, after = string.unpack(">I2I2I4s2", packet, skip_name(packet, position))
		if kind == wanted and kind == A then
			addresses[#addresses + 1] = ("%d.%d.%d.%d"):format(string.unpack("BBBB", data))
		elseif kind == wanted then
			addresses[#addresses + 1] = ("%x:%x:%x:%x:%x:%x:%x:%x"):format(string.unpack(">HHHHHHHH", data))
		end
		lifetime, position = math.min(lifetime, seconds), after
	end
	return addresses, lifetime
end

---@param query string
---@param packet string
---@return string[]? addresses nil if the packet is damaged, or answers something else
---@return integer seconds their time to live
function message.answer(query, packet)
	local is_whole, addresses, seconds = pcall(read_answer, query, packet)
	return is_whole and addresses or nil, seconds or 0
end

return message
