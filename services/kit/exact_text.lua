---As `tostring`, but a float gets the digits that it needs to be read back the same, and not just 14.
---@param value any
---@return string
return function(value)
	local text = tostring(value)
	if math.type(value) ~= "float" or not tonumber(text) then return text end
	for digits = 15, 17 do
		if tonumber(text) == value then break end
		text = ("%." .. digits .. "g"):format(value)
		if not text:find "[.e]" then text = text .. ".0" end
	end
	return text
end
