-- Checks a length of time.

local LONGEST = 100 * 365 * 86400

---@param caller string the function that was given it, for the error
---@param seconds any
---@param least number
---@return number nanoseconds
return function(caller, seconds, least)
	if type(seconds) ~= "number" or not (seconds >= least and seconds <= LONGEST) then
		local given = type(seconds) == "string" and ("%q"):format(seconds) or tostring(seconds)
		error(("%s takes a number of seconds, from %s to 100 years, not %s"):format(caller, least, given), 3)
	end
	return seconds * 1e9
end
