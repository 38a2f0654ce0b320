-- Finds the name that a mistyped one stands for.

local LONGEST = 64

---How many letters must be added, dropped, changed or swapped with a neighbour to make one word the other.
---@param one string
---@param other string
---@return integer
local function distance(one, other)
	local rows = {}
	for i = 0, #one do
		local row, above = { [0] = i }, rows[i - 1]
		rows[i] = row
		for j = 1, #other do
			row[j] = j
			if above then
				row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (one:byte(i) == other:byte(j) and 0 or 1))
				if i > 1 and j > 1 and one:byte(i) == other:byte(j - 1) and one:byte(i - 1) == other:byte(j) then
					row[j] = math.min(row[j], rows[i - 2][j - 2] + 1)
				end
			end
		end
	end
	return rows[#one][#other]
end

---@param name string
---@return string
local function plain(name)
	return (name:lower():gsub("[_-]", ""))
end

---@param word any
---@param known table its keys are the names that exist
---@param most_edits? integer for a word that may be right as it is. Without it, a part of a name is near too
---@return string hint ` (did you mean "name"?)`, or nothing if none is near
return function(word, known, most_edits)
	if type(word) ~= "string" or #word > LONGEST then return "" end
	word = plain(word)
	local best, least = nil, math.huge
	for name in pairs(known) do
		if type(name) == "string" and math.abs(#word - #plain(name)) <= (most_edits or math.huge) then
			local edits = distance(word, plain(name))
			local is_near = edits <= math.max(#word // 3, 1) or #word >= 3 and plain(name):find(word, 1, true)
			if most_edits then is_near = edits <= most_edits end
			if is_near and (edits < least or edits == least and name < best) then best, least = name, edits end
		end
	end
	return best and (' (did you mean "%s"?)'):format(best) or ""
end
