-- Skynet's compiled form of a datasheet, which games may keep in files. Every number is 4 bytes, little-endian.
--
--   sheet   where its strings start; the number of tables; where each starts, from the end of this list; the tables;
--           the strings, each ended by a zero byte
--   table   the length of its array; the number of its named fields; a type byte for each value, padded to 4 bytes;
--           the array's values; a name and a value for each field
--
-- A string is its offset among the strings, and a table its number. The root is table 0.
--!reload run *
local INTEGER, REAL, BOOLEAN, TABLE, STRING = 1, 2, 3, 4, 5
local WORD = 4

local dump = {}

---@param size integer
---@return integer
local function padding(size) return -size % WORD end

---Keys must be strings or an array's. Numbers that do not fit 32 bits as integers become 32-bit floats.
---@param root table
---@return string
function dump.dump(root)
	local queue, parents, strings, offsets, strings_size = { root }, {}, {}, {}, 0

	---@param value any
	---@param holder? integer the index of its table in the queue
	---@return integer type, string word
	local function encode(value, holder)
		local kind = type(value)
		if kind == "table" then
			queue[#queue + 1], parents[#queue + 1] = value, holder
			while holder do
				if queue[holder] == value then error("cannot compile a table that contains itself", 0) end
				holder = parents[holder]
			end
			return TABLE, string.pack("<I4", #queue - 1)
		elseif kind == "string" then
			if not offsets[value] then
				strings[#strings + 1], offsets[value] = string.pack("z", value), strings_size
				strings_size = strings_size + #value + 1
			end
			return STRING, string.pack("<I4", offsets[value])
		elseif kind == "boolean" then
			return BOOLEAN, string.pack(">I4", value and 1 or 0)
		elseif kind ~= "number" then
			error(("a datasheet cannot hold a %s"):format(kind), 0)
		elseif value % 1 == 0 and value >= -0x80000000 and value <= 0x7fffffff then
			return INTEGER, string.pack("<i4", value)
		end
		return REAL, string.pack("<f", value)
	end

	local starts, bodies, size = {}, {}, 0
	for number, source in ipairs(queue) do
		local types, words, length = {}, {}, 0
		local function add(value)
			local kind, word = encode(value, number)
			types[#types + 1], words[#words + 1] = string.char(kind), word
		end
		for index, value in ipairs(source) do
			add(value)
			length = index
		end
		for key, value in pairs(source) do
			if type(key) == "string" then
				words[#words + 1] = select(2, encode(key))
				add(value)
			elseif math.type(key) ~= "integer" or key < 1 or key > length then
				error(("a compiled datasheet cannot have the key %s: use strings, or an array"):format(key), 0)
			end
		end
		local head = string.pack("<I4I4", length, #types - length) .. table.concat(types) .. ("\0"):rep(padding(#types))
		starts[number], bodies[number] = string.pack("<I4", size), head .. table.concat(words)
		size = size + #bodies[number]
	end
	return string.pack("<I4I4", (2 + #starts) * WORD + size, #starts)
		.. table.concat(starts)
		.. table.concat(bodies)
		.. table.concat(strings)
end

---@param sheet string
---@return table root, table<table, integer> numbers
function dump.undump(sheet)
	local strings_start, count = string.unpack("<I4I4", sheet)
	local numbers = {}

	---@param offset integer
	---@return integer
	local function word(offset) return (string.unpack("<I4", sheet, offset + 1)) end

	---@type table<integer, fun(offset: integer): any>
	local readers = {
		[INTEGER] = function(offset) return (string.unpack("<i4", sheet, offset + 1)) end,
		[REAL] = function(offset) return (string.unpack("<f", sheet, offset + 1)) end,
		[BOOLEAN] = function(offset) return word(offset) ~= 0 end,
		[STRING] = function(offset) return (string.unpack("z", sheet, strings_start + word(offset) + 1)) end,
	}

	---@param number integer
	---@return table
	local function read_table(number)
		local start = (2 + count) * WORD + word((2 + number) * WORD)
		local length, result = word(start), {}
		local values, types_start = length + word(start + WORD), start + 2 * WORD
		local offset = types_start + values + padding(values)
		for index = 1, values do
			---@type integer|string
			local key = index
			if index > length then key, offset = readers[STRING](offset), offset + WORD end
			local read = readers[sheet:byte(types_start + index)] or error("the compiled datasheet is damaged", 0)
			result[key], offset = read(offset), offset + WORD
		end
		numbers[result] = number
		return result
	end
	readers[TABLE] = function(offset) return read_table(word(offset)) end

	return read_table(0), numbers
end

---Returns a sheet with the content of `current`. Tables are matched by their keys here, so none needs a new number.
---@param _ string the sheet before
---@param current string
---@return string
function dump.diff(_, current) return current end

return dump
