-- The rules that a game declares for a request's arguments, and for the columns of its tables.
--!reload run *
local check_options = require "skyloom.internal.kit.options"
local refusal = require "skyloom.internal.kit.refusal"
local values = require "skyloom.internal.wire.values"

---@alias skyloom.ArgumentType "integer"|"number"|"string"|"boolean"|"list"|"object"|"any"

---@class skyloom.ArgumentRule
---@field type skyloom.ArgumentType
---@field optional? boolean
---@field min? number for a number
---@field max? number
---@field min_length? integer the characters of a string, or the items of a list
---@field max_length? integer
---@field one_of? any[] the numbers or strings that are allowed
---@field items? skyloom.ArgumentRule|skyloom.ArgumentType for a list
---@field fields? skyloom.Arguments for an object

---@alias skyloom.Arguments table<string, skyloom.ArgumentRule|skyloom.ArgumentType>

local arguments = {}

local NUMBER = { min = "number", max = "number", one_of = "table" }
---By type, what its rule may hold besides `type` and `optional`.
local OPTIONS = {
	integer = NUMBER,
	number = NUMBER,
	string = { min_length = "number", max_length = "number", one_of = "table" },
	list = { min_length = "number", max_length = "number", items = "string or table" },
	object = { fields = "table" },
	boolean = {},
	any = {},
}
---@type table<string, skyloom.ArgumentRule> the rules that are written as a bare type
local BARE = {}
for name, options in pairs(OPTIONS) do
	options.type, options.optional, BARE[name] = "string", "boolean", { type = name }
end
local ARRAY_MARK = getmetatable(values.mark {})

---Raises at a mistake in a rule.
---@param path string
---@param rule any
---@param more_options? table<string, string> the Lua types of options that the caller gives a meaning
local function check_rule(path, rule, more_options)
	rule = BARE[rule] or rule
	if type(rule) ~= "table" or not OPTIONS[rule.type] then
		error(path .. ' must have a type: "integer", "number", "string", "boolean", "list", "object" or "any"', 0)
	end
	local options = OPTIONS[rule.type]
	if more_options then
		options = {}
		for _, each in ipairs { OPTIONS[rule.type], more_options } do
			for name, types in pairs(each) do options[name] = types end
		end
	end
	check_options(path, rule, options)
	local min, max = rule.min or rule.min_length or -math.huge, rule.max or rule.max_length or math.huge
	local ordered = min <= max -- false for a NaN too
	if not ordered or rule.one_of and #rule.one_of == 0 then error(path .. " allows no value", 0) end
	if rule.items then check_rule(path .. ".items", rule.items) end
	for name, inner in pairs(rule.fields or {}) do
		if type(name) ~= "string" then error(path .. " must have its rules by the fields' names, not in a list", 0) end
		check_rule(path .. "." .. name, inner)
	end
end

---Raises at a mistake in the declarations, since a rule that checked nothing would go unnoticed.
---@param declared table<string, skyloom.Arguments>
---@param commands table<string, function>
---@param option string the name under which the game gave `commands`
function arguments.check_declarations(declared, commands, option)
	for name, fields in pairs(declared) do
		if not commands[name] then error(('"arguments" names "%s", which is not one of "%s"'):format(name, option), 0) end
		check_rule("arguments." .. name, { type = "object", fields = fields })
	end
end

---@param number number
---@param min? number
---@param max? number
---@param unit string
---@return string? problem
local function outside(number, min, max, unit)
	if min and number < min then return ("must be at least %s%s"):format(min, unit) end
	if max and number > max then return ("must be at most %s%s"):format(max, unit) end
end

local check

---Each returns the value for the command; or nil, the problem, and the path to the part at fault.
---@type table<string, fun(value: any, rule: skyloom.ArgumentRule): any, string?, string?>
local checks = {}

function checks.any(value)
	return value
end

function checks.boolean(value)
	return value, type(value) ~= "boolean" and "must be true or false" or nil
end

function checks.number(value, rule)
	if type(value) ~= "number" or value - value ~= 0 then return nil, "must be a number" end
	return value, outside(value, rule.min, rule.max, "")
end

function checks.integer(value, rule)
	-- Some encoders write 5 as 5.0. From 2^53 on, a float may not be the number that was meant.
	if math.type(value) == "float" and math.abs(value) < 2 ^ 53 then value = math.tointeger(value) end
	if math.type(value) ~= "integer" then return nil, "must be an integer" end
	return value, outside(value, rule.min, rule.max, "")
end

function checks.string(value, rule)
	local length = type(value) == "string" and utf8.len(value)
	if not length then return nil, "must be a string" end
	return value, outside(length, rule.min_length, rule.max_length, " characters long")
end

function checks.list(value, rule)
	if type(value) ~= "table" or getmetatable(value) ~= ARRAY_MARK then return nil, "must be a list" end
	local length = 0
	for index in pairs(value) do
		length = math.max(length, index)
	end
	local problem = outside(length, rule.min_length, rule.max_length, " items long")
	if problem then return nil, problem end
	for index = 1, length do
		local item, inner, path = check(value[index], rule.items or "any")
		if inner then return nil, inner, ("[%d]%s"):format(index, path or "") end
		value[index] = item
	end
	return value
end

---@param value table
---@param fields skyloom.Arguments
---@return any declared, string? problem, string? path
local function check_fields(value, fields)
	local declared = {}
	for name, inner in pairs(fields) do
		local field, problem, path = check(value[name], inner)
		if problem then return nil, problem, "." .. name .. (path or "") end
		declared[name] = field
	end
	return declared
end

function checks.object(value, rule)
	if type(value) ~= "table" or getmetatable(value) == ARRAY_MARK then return nil, "must be an object" end
	if not rule.fields then return value end
	return check_fields(value, rule.fields)
end

---@param value any
---@param rule any a rule or a type
---@return any value, string? problem, string? path
function check(value, rule)
	rule = BARE[rule] or rule
	if value == nil then return nil, not rule.optional and "is missing" or nil end
	local checked, problem, path = checks[rule.type](value, rule)
	if problem or not rule.one_of then return checked, problem, path end
	for _, allowed in ipairs(rule.one_of) do
		if checked == allowed then return checked end
	end
	return nil, "must be one of " .. table.concat(rule.one_of, ", ")
end

---Returns only the declared fields of `args`. Raises `bad_request`, naming the field, if one breaks its rule.
---@param args table
---@param fields? skyloom.Arguments nil if the command has declared nothing
---@return table
function arguments.validate(args, fields)
	if not fields then return args end
	local checked, problem, path = check_fields(args, fields)
	if path then refusal.raise("bad_request", ('"%s" %s'):format(path:sub(2), problem)) end
	return checked
end

arguments.check_rule, arguments.check = check_rule, check

return arguments
