-- What a rehearsal does with a call to each function of a module that is not the game's. One of Skyloom's modules
-- declares that in its own file, in lines of the form `--!reload RULE NAME...`, where the name `*` stands for all
-- its other functions. A comment costs no memory in a service, and works for the .d.lua file of a native module too.
--   run    It has no side effect, so it is called.
--   tape   It is called once and both versions get that result, so that the time or a random number is no difference.
--   skip   The call is recorded and not made, unless the edit has added it. This is the default.
--   once   As skip, but it starts or ends the service, so even an added call is not made.
--   check  As once, and a reload is refused if the function would reject its new arguments.
local code = require "skyloom.internal.loading.code"

-- Lua's own libraries have no file.
local STANDARD = {
	string = "--!reload run *",
	table = "--!reload run *",
	utf8 = "--!reload run *",
	coroutine = "--!reload run *",
	math = "--!reload run *\n--!reload tape random\n--!reload skip randomseed",
	os = "--!reload run getenv difftime\n--!reload tape time clock date\n--!reload once exit",
	io = "--!reload run lines type",
	debug = "--!reload run *\n--!reload skip sethook getregistry debug",
}

local policy = {}

---@type table<string, table<string, string>|false> by module
local known = {}

---@param module string
---@return table<string, string>|false rules by function; false if the module declares none
function policy.of(module)
	if known[module] ~= nil then return known[module] end
	local path = not STANDARD[module] and code.find_module(module, package.path)
	local file <close> = path and code.is_ours(path) and io.open(path) or nil
	local text = "\n" .. (STANDARD[module] or file and file:read "a" or "")
	---@type table<string, string>|false
	local rules = false
	for rule, names in string.gmatch(text, "\n%-%-!reload (%a+)([^\n]*)") do
		rules = rules or { ["*"] = "skip" }
		for name in string.gmatch(names, "%S+") do rules[name] = rule end
	end
	known[module] = rules
	return rules
end

---@param name string
---@return any module in which each function that is not declared "run" does nothing
local function require_inert(name)
	local rules = policy.of(name) or {}
	if rules["*"] == "run" then return (require(name)) end
	local function find(_, key) return rules[key] == "run" and require(name)[key] or function() end end
	return setmetatable({}, { __index = find, __call = function() end })
end

---Makes a "check" call on a copy of its module that can do nothing but check.
---@param call skyloom.reload.Call
---@return string? complaint
function policy.check(call)
	if call.rule ~= "check" then return nil end
	local module, name = call.name:match "^(.*)%.(.*)$"
	local globals = setmetatable({ require = require_inert }, { __index = _G })
	local copy = assert(loadfile(code.find_module(module, ""), "t", globals))()
	local ok, complaint = pcall(copy[name], table.unpack(call.arguments, 1, call.arguments.n))
	return not ok and tostring(complaint):gsub("^[^\n]-%.lua:%d+: ", "") or nil
end

return policy
