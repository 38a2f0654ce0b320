-- Quotes strings so that they mean the same on every connection. Quoting cannot ask a connection: it may run in another
-- service, and the SQL mode can change before the statement runs.
--
-- A doubled quote is read alike everywhere. A backslash is not: it is plain under NO_BACKSLASH_ESCAPES, and in GBK,
-- Big5 and SJIS it may be the second byte of a character. So none of the text's backslashes goes between quotes.
local exact_text = require "skyloom.internal.kit.exact_text"

-- The separator is one backslash, whether the server reads that literal as one or as two.
local JOIN = [[CONCAT_WS(LEFT('\\',1),]]
-- Under MariaDB's EMPTY_STRING_IS_NULL, '' is a NULL, which the join would skip along with its separator.
local EMPTY = "SPACE(0)"

local mysql_quoting = {}

---Returns `text` as SQL: a quoted string, or an expression if it has a backslash. The expression starts with a space,
---since a string may directly follow a keyword.
---@param text string|number
---@return string
function mysql_quoting.quote(text)
	local doubled = string.gsub(type(text) == "number" and exact_text(text) or text, "'", "''")
	if not doubled:find("\\", 1, true) then return "'" .. doubled .. "'" end
	local pieces = {}
	for piece in doubled:gmatch "[^\\]*" do pieces[#pieces + 1] = piece == "" and EMPTY or "'" .. piece .. "'" end
	return " " .. JOIN .. table.concat(pieces, ",") .. ")"
end

---@param sql string
---@param position integer just past JOIN
---@return string? text
---@return integer position past the expression
local function read_joined(sql, position)
	local pieces = {}
	while true do
		local piece, mark, after = sql:match("^'([^']*)'([',)])()", position)
		if not piece then piece, mark, after = "", sql:match("^SPACE%(0%)([,)])()", position) end
		if not mark then return nil, position end
		pieces[#pieces + 1] = piece .. (mark == "," and "\\" or mark == "'" and "'" or "")
		if mark == ")" then return table.concat(pieces), after end
		position = mark == "'" and after - 1 or after
	end
end

local HEX = {}
for byte = 0, 255 do HEX[string.char(byte)] = ("%02X"):format(byte) end

---Only a literal may follow a character set, as in `_binary'...'`. So there, an expression from `quote` becomes one in
---hexadecimal. Quoted text has no backslash, so it cannot pass for such an expression.
---@param sql string
---@return string
function mysql_quoting.fix_introducers(sql)
	local start, stop = sql:find(JOIN, 1, true)
	if not start then return sql end
	local parts, done = {}, 0
	while start do
		if sql:sub(math.max(start - 32, 1), start - 1):find "%f[%w_]_%w+%s*$" then
			local text, after = read_joined(sql, stop + 1)
			if text then
				parts[#parts + 1] = sql:sub(done + 1, start - 1) .. " X'" .. text:gsub(".", HEX) .. "'"
				done = after - 1
			end
		end
		start, stop = sql:find(JOIN, stop + 1, true)
	end
	return table.concat(parts) .. sql:sub(done + 1)
end

return mysql_quoting
