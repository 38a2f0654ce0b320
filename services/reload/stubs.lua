-- The stubs that a rehearsal gets in place of live modules and functions, which it must not change or call.
local make_unknowns = require "skyloom.internal.reload.unknown"
local policy = require "skyloom.internal.reload.policy"

---@class skyloom.reload.Call a call that was skipped
---@field name string
---@field callee? function nil if that is unknown itself
---@field arguments table
---@field words string the arguments as text
---@field rule string of the policy
---@field is_never_made boolean even if an edit has added it
---@field result table
---@field path string the file whose top level was running
---@field place string
---@field is_used? boolean something was computed from its result

---@class skyloom.reload.Stubs
---@field real table<any, any> the original of each stub
---@field of table<any, any> the reverse
---@field names table<table, string> for the stubs of tables, which hold only what the rehearsal writes to them
---@field unknowns table<table, skyloom.reload.Origin>
---@field calls skyloom.reload.Call[]
---@field private recording table<string, table>
---@field private replays table<string, integer>
---@field private locate fun(): string, string
---@field private unknown function
local Stubs = {}
Stubs.__index = Stubs

---The values as text, with only the type of those that have no text of their own.
---@param values table
---@return string
local function words_of(values)
	local words = {}
	for index = 1, values.n do
		local value = values[index]
		local is_plain = value == nil or type(value) == "boolean" or type(value) == "number"
		words[index] = type(value) == "string" and '"' .. value .. '"' or is_plain and tostring(value) or type(value)
	end
	return table.concat(words, ", ")
end

---@param recording table<string, table> the results of "replay" calls, shared with the other version's rehearsal
---@param locate fun(): string, string returns the running file, and the file and line of the call
---@return skyloom.reload.Stubs
function Stubs.new(recording, locate)
	local self = { real = {}, of = {}, names = {}, unknowns = {}, calls = {}, replays = {}, locate = locate }
	self.recording = recording
	self.unknown = make_unknowns(self.unknowns, function(name, ...) return self:skip(name, "skip", nil, ...) end)
	return setmetatable(self, Stubs)
end

---@generic T
---@param stub T
---@param real any
---@return T
function Stubs:add(stub, real)
	self.real[stub], self.of[real] = real, stub
	return stub
end

---@param name string
---@param rule string
---@param callee? function
---@return table unknown
function Stubs:skip(name, rule, callee, ...)
	local call = { name = name, rule = rule, callee = callee, arguments = table.pack(...) }
	call.path, call.place = self.locate()
	call.words, call.is_never_made = words_of(call.arguments), rule == "once" or rule == "check"
	call.result = self.unknown(("%s(%s)"):format(name, call.words), call)
	self.calls[#self.calls + 1] = call
	return call.result
end

---Whether the rehearsal has used or kept the result of any skipped call. A collection is the cheapest way to tell.
---@return boolean
function Stubs:are_results_in_use()
	local results, origins = setmetatable({}, { __mode = "v" }), {}
	for _, call in ipairs(self.calls) do
		if call.is_used then return true end
	end
	for index, call in ipairs(self.calls) do
		results[index], origins[index] = call.result, self.unknowns[call.result]
		self.unknowns[call.result], call.result = nil, nil
	end
	collectgarbage()
	local is_any_kept = next(results) ~= nil
	for index, call in ipairs(self.calls) do
		call.result = results[index] or {}
		self.unknowns[call.result] = origins[index]
	end
	return is_any_kept
end

---@private
---@param name string
---@param callee function
function Stubs:replay(name, callee, ...)
	-- A date in a table is converted, not read from the clock.
	if type((...)) == "table" then return callee(...) end
	local call = ("%s %s(%s)"):format(self.locate(), name, words_of(table.pack(...)))
	self.replays[call] = (self.replays[call] or 0) + 1
	local key = call .. self.replays[call]
	local answer = self.recording[key] or table.pack(callee(...))
	self.recording[key] = answer
	if type(answer[1]) ~= "table" then return table.unpack(answer, 1, answer.n) end
	local copy = {}
	for field, value in pairs(answer[1]) do copy[field] = value end
	return copy
end

---@param real any
---@param name string
---@param rule string of the policy, or "native", which runs C functions and skips the others
---@param rules? table<string, string> for a table's fields
---@return any
function Stubs:get(real, name, rule, rules)
	if self.of[real] then return self.of[real] end
	if type(real) == "function" then
		if rule == "run" or rule == "native" and debug.getinfo(real, "S").what == "C" then return real end
		if rule == "replay" then return self:add(function(...) return self:replay(name, real, ...) end, real) end
		return self:add(function(...) return self:skip(name, rule, real, ...) end, real)
	end
	local is_guarded = rules and type(real) == "table" or rule == "skip" and (type(real) == "table" or io.type(real))
	if not is_guarded then return real end

	rules = rules or { ["*"] = rule }
	local fields = setmetatable({}, {
		__index = function(known, key)
			-- No string method may be used here, since those are looked up through this function too.
			known[key] = self:get(real[key], name .. "." .. tostring(key), rules[key] or rules["*"])
			return rawget(known, key)
		end,
	})
	local stub = setmetatable({}, {
		__index = fields,
		__len = function() return #real end,
		__call = function(_, ...) return self:skip(name, "skip", real, ...) end,
		__pairs = function(written)
			local all = {}
			for key in pairs(real) do all[key] = fields[key] end
			for key, value in next, written do all[key] = value end
			return next, all
		end,
	})
	self.names[stub] = name
	return self:add(stub, real)
end

---@param real any a loaded module, or one of Lua's libraries
---@param name string
---@param is_ours boolean
---@return any
function Stubs:module(real, name, is_ours)
	if self.of[real] then return self.of[real] end
	-- A module may have several names.
	for alias, module in pairs(policy.of(name) and {} or package.loaded) do
		if rawequal(module, real) and type(alias) == "string" and policy.of(alias) then name = alias end
	end
	local rules = policy.of(name) or { ["*"] = is_ours and "skip" or "native" }
	return self:get(real, name, rules["*"], rules)
end

---Makes a function of a library's stub run `body`.
---@param stub table
---@param key string
---@param body function
function Stubs:override(stub, key, body)
	getmetatable(stub).__index[key] = self:add(body, self.real[stub][key])
end

return Stubs
