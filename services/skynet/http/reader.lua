-- Lines and counted bytes from a function that reads: `read()` returns some bytes, and `read(n)` exactly n.

-- A socket holds only so much for one read.
local LARGEST_READ = 64 * 1024

---@class skyloom.internal.Reader
---@field private read fun(size?: integer): string|false|nil
---@field private held string
---@field private position integer of the first byte in `held` that has not been returned
local Reader = {}
Reader.__index = Reader

---@param read fun(size?: integer): string|false|nil
---@param held? string bytes that come first
---@return skyloom.internal.Reader
function Reader.new(read, held) return setmetatable({ read = read, held = held or "", position = 1 }, Reader) end

---Returns what has been read and not yet used.
---@return string
function Reader:rest()
	local rest = self.held:sub(self.position)
	self.held, self.position = "", 1
	return rest
end

---@private
---@param size? integer
---@return string
function Reader:fetch(size) return self.read(size) or error("the stream ended too early", 0) end

---Returns a line without its ending, which is LF or CRLF.
---@param limit integer
---@return string? line nil if it is longer than `limit`
function Reader:line(limit)
	local pieces, size = {}, 0
	while true do
		local ending = self.held:find("\n", self.position, true)
		pieces[#pieces + 1] = self.held:sub(self.position, ending and ending - 1)
		size = size + #pieces[#pieces]
		if size > limit then return nil end
		if ending then
			self.position = ending + 1
			local line = table.concat(pieces)
			return line:sub(-1) == "\r" and line:sub(1, -2) or line
		end
		self.held, self.position = self:fetch(), 1
	end
end

---@param size integer
---@return string
function Reader:bytes(size)
	local pieces = { self.held:sub(self.position, self.position + math.min(size, #self.held) - 1) }
	self.position = self.position + #pieces[1]
	for missing = size - #pieces[1], 1, -LARGEST_READ do
		pieces[#pieces + 1] = self:fetch(math.min(missing, LARGEST_READ))
	end
	return table.concat(pieces)
end

---Returns the next bytes, and waits only if there are none.
---@param most integer
---@return string
function Reader:some(most)
	if self.position > #self.held then self.held, self.position = self:fetch(), 1 end
	return self:bytes(math.min(most, #self.held - self.position + 1))
end

return Reader
