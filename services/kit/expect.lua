---Checks an argument of a public function: raises at that function's caller unless `holds`.
---@param holds any
---@param message string a format for the further arguments; a last `%q` quotes a string and shows any other value
return function(holds, message, ...)
	if holds then return end
	if select("#", ...) == 0 then error(message, 3) end
	error((type(select(-1, ...)) == "string" and message or message:gsub("%%q$", "%%s")):format(...), 3)
end
