-- What a rehearsal does with each function of Lua's library and of ours:
--   "run"   it has no effect, and is called
--   "tape"  it is called once, and both versions get the same answer, so the time is no difference between them
--   "skip"  it is noted, and not called. This goes for all of ours that is not listed here.
local files = require "skyloom.internal.reload.files"

---@param default string
---@param lists table<string, string>
---@return table<string, string>
local function rules(default, lists)
	local by_name = { ["*"] = default }
	for rule, names in pairs(lists) do
		for name in names:gmatch "%S+" do by_name[name] = rule end
	end
	return by_name
end

local HARMLESS = { ["*"] = "run" }

local policy = {}

policy.modules = {
	string = HARMLESS,
	table = HARMLESS,
	utf8 = HARMLESS,
	coroutine = HARMLESS,
	math = rules("run", { tape = "random", skip = "randomseed" }),
	os = rules("skip", { run = "getenv difftime", tape = "time clock date" }),
	io = rules("skip", { run = "lines type" }),
	debug = rules("run", { skip = "sethook getregistry debug" }),
	skynet = rules("skip", {
		run = "self address getenv starttime harbor localname pack packstring unpack tostring trash pcall queue",
		tape = "now time hpc",
	}),
	cjson = HARMLESS,
	["cjson.safe"] = HARMLESS,
	md5 = HARMLESS,
	["md5.core"] = HARMLESS,
	["http.url"] = HARMLESS,
	["skynet.coroutine"] = HARMLESS,
	["skynet.crypt"] = rules("run", { tape = "randomkey" }),
	["skynet.datasheet"] = HARMLESS,
	["skynet.datasheet.dump"] = HARMLESS,
	["skynet.queue"] = HARMLESS,
	["skynet.sharedata"] = rules("skip", { run = "query deepcopy" }),
	["skynet.sharetable"] = rules("skip", { run = "query queryall" }),
	["skyloom.cluster"] = rules("skip", { run = "name did_not_run" }),
	["skyloom.json"] = HARMLESS,
	["skyloom.leaderboards"] = HARMLESS,
	["skyloom.log"] = rules("skip", { run = "enabled" }),
	["skyloom.matchmaking"] = rules("skip", { run = "mode" }),
	["skyloom.timer"] = rules("skip", { tape = "now" }),
}

-- A service that is started later makes these calls, so a reload must not pass arguments that they refuse.
local CHECKED = { ["skyloom.agent.start"] = true, ["skyloom.service.start"] = true }
local CHECKERS = {
	["skyloom.internal.agent.arguments"] = true,
	["skyloom.internal.options"] = true,
	["skyloom.internal.values"] = true,
}

---Makes the call on a copy of its module, in which all that does more than check does nothing.
---@param call skyloom.reload.Call
---@return string? complaint
function policy.check(call)
	if not CHECKED[call.name] then return nil end
	local module, name = call.name:match "^(.*)%.(.*)$"
	local inert = setmetatable({}, { __index = function() return function() end end })
	local globals = setmetatable({}, { __index = _G })
	function globals.require(wanted) return CHECKERS[wanted] and require(wanted) or inert end
	local copy = assert(loadfile(files.of_module(module), "t", globals))()
	local ok, complaint = pcall(copy[name], table.unpack(call.arguments, 1, call.arguments.n))
	return not ok and tostring(complaint):gsub("^[^\n]-%.lua:%d+: ", "") or nil
end

---Whether a call begins or ends the service, and so is not made even when an edit has added it.
---@param name string
---@return boolean
function policy.is_never_made(name)
	local last = name:match "[^.]*$"
	if last == "start" then return not name:find "socket" end
	return last == "exit" or last == "abort" or last == "filter" or last == "forward_type"
end

return policy
