-- Turns a `string.dump` into a tree of prototypes, and makes closures of any one of them.
local code = require "skyloom.internal.loading.code"

local load = load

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

---@param bytes string
---@return skyloom.reload.Prototype
function bytecode.parse(bytes) return code.describe(assert(load(bytes, "=?", "b"))) end

---Returns a function that makes closures of the prototype. They share its code, and the caller joins their upvalues.
---@param prototype skyloom.reload.Prototype
---@return fun(): function
function bytecode.factory(prototype)
	local model = assert(load(prototype.dump, "=?", "b"))
	return function() return code.sibling(model) end
end

return bytecode
