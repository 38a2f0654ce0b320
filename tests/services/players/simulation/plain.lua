-- Copies and digests of plain values.
local plain = {}

---A table that is held twice becomes two, as it does when a state is loaded.
function plain.copy(value)
	if type(value) ~= "table" then return value end
	local copy = {}
	for key, item in next, value do copy[key] = plain.copy(item) end
	return copy
end

---@return integer digest the same for equal values
function plain.digest(value)
	local sum = 0
	if type(value) == "table" then
		for key, item in next, value do
			local mixed = (plain.digest(key) * 1000003 + plain.digest(item)) * 0x9e3779b97f4a7c15
			sum = sum + (mixed ~ mixed >> 31)
		end
		return sum
	end
	if math.type(value) == "integer" then return value end
	local text = tostring(value)
	return (#text * 257 + text:byte(1)) * 257 + text:byte(-1) << 20
end

function plain.new_state()
	return { gold = 0, things = { bag = {}, worn = {}, house = { cellar = { shelf = {} } } }, units = 0, trail = {} }
end

return plain
