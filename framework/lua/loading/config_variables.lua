-- Puts environment variables into the text of a config file.

---@param text string
---@return string
local function with_plain_breaks(text)
	return (text:gsub("\r\n?", "\n"))
end

---@param text string
---@return integer
local function count_breaks(text)
	return select(2, text:gsub("\n", ""))
end

---Where the comment, string or stretch of code that starts at `at` ends. One that is left open takes the rest.
---@param text string
---@param at integer
---@return "comment"|"long"|"quoted"|"code" kind
---@return integer last
local function next_piece(text, at)
	local dashes, level = text:match("^(%-?%-?)%[(=*)%[", at)
	if level and dashes ~= "-" then
		local _, last = text:find("]" .. level .. "]", at, true)
		return last and dashes == "" and "long" or "comment", last or #text
	end
	if text:find("^%-%-", at) then return "comment", text:find("\n", at, true) or #text end
	local quote = text:match("^[\"']", at)
	if not quote then return "code", (text:find("[\"'%[%-]", at + 1) or #text + 1) - 1 end
	local last = text:find("[\\" .. quote .. "]", at + 1)
	while last and text:sub(last, last) == "\\" do last = text:find("[\\" .. quote .. "]", last + 2) end
	return "quoted", last or #text
end

---@param text string
---@return string escapes for these bytes, valid inside quotes of either kind
local function escaped(text)
	return (text:gsub(".", function(byte) return ("\\%03d"):format(byte:byte()) end))
end

---Long brackets have no escapes.
---@param long string
---@return string quoted the same string in quotes, over as many lines
local function as_quoted(long)
	local body = long:match "^%[=*%[(.*)%]=*%]$"
	local skipped, rest = body:match "^(\n?)(.*)$"
	return skipped .. '"' .. rest:gsub("[\\\"\n]", "\\%0") .. '"'
end

---In a string, `$NAME` stands for the variable's exact bytes. In code it is read as Lua, as in `thread = $THREADS`.
---@param text string
---@param path string
---@return string source
---@return table<integer, string> variables by line of the source, those that it uses
local function expand_variables(text, path)
	text = with_plain_breaks(text)
	local pieces, variables, pasted_lines, at, first_line = {}, {}, 0, 1, 1

	---@param line integer
	---@param name string
	---@param is_code boolean
	local function look_up(line, name, is_code)
		local value = os.getenv(name)
		if not value then error(("%s:%d uses $%s, which is not set in the environment"):format(path, line, name), 0) end
		value = is_code and with_plain_breaks(value) or escaped(value)
		local breaks = count_breaks(value)
		for pasted = line + pasted_lines, line + pasted_lines + breaks do
			variables[pasted] = (variables[pasted] and variables[pasted] .. " and $" or "$") .. name
		end
		pasted_lines = pasted_lines + breaks
		return value
	end

	while at <= #text do
		local kind, last = next_piece(text, at)
		local piece = text:sub(at, last)
		if kind == "long" and piece:find "%$[%w_]" then piece = as_quoted(piece) end
		local breaks = count_breaks(piece)
		if kind ~= "comment" then
			piece = piece:gsub("()%$([%w_]+)", function(place, name)
				return look_up(first_line + count_breaks(piece:sub(1, place)), name, kind == "code")
			end)
		end
		first_line = first_line + breaks
		pieces[#pieces + 1], at = piece, last + 1
	end
	return table.concat(pieces), variables
end

return expand_variables
