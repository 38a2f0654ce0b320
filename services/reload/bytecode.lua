-- Parses Lua 5.4's `string.dump` into a tree of prototypes, and makes closures of any one of them.
local code = require "skyloom.internal.loading.code"

local HEADER_SIZE = 31
local OP_LOADNIL, OP_RETURN, OP_CLOSURE = 8, 70, 79
local INTEGER, FLOAT, SHORT_STRING, LONG_STRING = 3, 19, 4, 20

local byte, sub, unpack = string.byte, string.sub, string.unpack

---@class skyloom.reload.Prototype
---@field source string
---@field line integer
---@field code string
---@field constants any[]
---@field locals { name: string, from: integer, to: integer }[]
---@field upvalues { name: string, in_stack: boolean, index: integer, variable: string? }[]
---@field children skyloom.reload.Prototype[]
---@field dump string the `string.dump` of its closures
---@field own_shape integer a digest of its code, without line numbers and inner functions
---@field shape integer the same, with the inner functions and the names of its upvalues
---@field label? string
---@field kind? string for an anonymous function, the callee that it is passed to
---@field twin? skyloom.reload.Prototype the same function in the other version
---@field is_ambiguous? boolean another prototype has the same bytes

local bytecode = {}

---@param number integer
---@return string
local function size_bytes(number)
	local bytes = string.char(number & 0x7f | 0x80)
	while number > 0x7f do
		number = number >> 7
		bytes = string.char(number & 0x7f) .. bytes
	end
	return bytes
end

---@param bytes string
---@return skyloom.reload.Prototype
function bytecode.parse(bytes)
	local at, header = HEADER_SIZE + 2, sub(bytes, 1, HEADER_SIZE)

	local function size()
		local number, piece = 0, byte(bytes, at)
		at = at + 1
		while piece < 0x80 do number, piece, at = (number | piece) << 7, byte(bytes, at), at + 1 end
		return number | piece & 0x7f
	end

	local function take(count)
		at = at + count
		return sub(bytes, at - count, at - 1)
	end

	local function text()
		local count = size()
		return count > 0 and take(count - 1) or nil
	end

	local function read(outer_source)
		local source = text() or outer_source
		local first, constants, upvalues, children, locals = at, {}, {}, {}, {}
		local line, _, signature, instructions = size(), size(), take(3), take(4 * size())
		local first_constant = at
		for index = 0, size() - 1 do
			local tag = byte(bytes, at)
			at = at + 1
			if tag == SHORT_STRING or tag == LONG_STRING then
				constants[index] = text()
			elseif tag == INTEGER or tag == FLOAT then
				constants[index], at = unpack(tag == INTEGER and "j" or "n", bytes, at)
			end
		end
		local own_shape = code.digest(signature .. instructions .. sub(bytes, first_constant, at - 1))
		local shape = { own_shape }
		for index = 1, size() do
			local in_stack, place = byte(bytes, at, at + 1)
			at = at + 3
			upvalues[index] = { name = "?", in_stack = in_stack == 1, index = place }
		end
		for index = 1, size() do children[index] = read(source) end
		take(size())
		for _ = 1, 2 * size() do size() end
		for index = 1, size() do locals[index] = { name = text(), from = size(), to = size() } end
		for index = 1, size() do
			upvalues[index].name = text()
			shape[#shape + 1] = upvalues[index].name
		end

		local body = sub(bytes, first, at - 1)
		for _, child in ipairs(children) do shape[#shape + 1] = child.shape end
		return {
			source = source,
			line = line,
			code = instructions,
			constants = constants,
			locals = locals,
			upvalues = upvalues,
			children = children,
			dump = header .. string.char(#upvalues) .. size_bytes(#source + 1) .. source .. body,
			own_shape = own_shape,
			shape = code.digest(table.concat(shape, " ")),
		}
	end
	return read "=?"
end

---Returns a function that makes closures of the prototype. They share its code, and the caller joins their upvalues.
---@param prototype skyloom.reload.Prototype
---@return fun(): function
function bytecode.factory(prototype)
	-- The prototype becomes the one inner function of a chunk that has every register and upvalue that it names.
	local register, outer = 0, 0
	for _, upvalue in ipairs(prototype.upvalues) do
		if upvalue.in_stack then
			register = math.max(register, upvalue.index + 1)
		else
			outer = math.max(outer, upvalue.index + 1)
		end
	end
	local none, closes_upvalues = size_bytes(0), 1 << 15
	local source = size_bytes(#prototype.source + 1) .. prototype.source
	local chunk = {
		sub(prototype.dump, 1, HEADER_SIZE) .. string.char(outer),
		source,
		none:rep(2) .. string.char(0, 0, register + 1), -- its lines, parameters and stack
		size_bytes(3) .. string.pack("I4", OP_LOADNIL | register << 16),
		string.pack("I4I4", OP_CLOSURE | register << 7, OP_RETURN | register << 7 | closes_upvalues | 2 << 16),
		none, -- constants
		size_bytes(outer) .. ("\0\0\0"):rep(outer),
		size_bytes(1) .. none .. sub(prototype.dump, HEADER_SIZE + #source + 2),
		none:rep(4), -- debug information
	}
	return assert(load(table.concat(chunk), prototype.source, "b"))
end

return bytecode
