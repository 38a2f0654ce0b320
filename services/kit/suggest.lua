-- Suggests a known name for a mistyped one.

local MAX_LENGTH = 64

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
local function normalize(name)
	return (name:lower():gsub("[_-]", ""))
end

---@param word any
---@param known table its keys are the names that exist
---@param max_edits? integer for a word that may be intended. Without it, a part of a name matches too
---@return string hint ` (did you mean "name"?)`, or nothing if none is near
return function(word, known, max_edits)
	if type(word) ~= "string" or #word > MAX_LENGTH then return "" end
	word = normalize(word)
	local best, fewest = nil, math.huge
	for name in pairs(known) do
		if type(name) == "string" and math.abs(#word - #normalize(name)) <= (max_edits or math.huge) then
			local edits = distance(word, normalize(name))
			local is_near = edits <= math.max(#word // 3, 1) or #word >= 3 and normalize(name):find(word, 1, true)
			if max_edits then is_near = edits <= max_edits end
			if is_near and (edits < fewest or edits == fewest and name < best) then best, fewest = name, edits end
		end
	end
	return best and (' (did you mean "%s"?)'):format(best) or ""
end
