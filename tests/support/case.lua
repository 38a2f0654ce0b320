-- Declares cases and runs them in order in the start service. The harness reads the lines printed here.
local skynet = require "skynet"
require "skynet.manager"

local PATIENCE = 3000 -- hundredths of a second; only a failing case waits this long

local case, cases = {}, {}

local function say(...)
	io.stdout:write("\nCASE " .. table.concat({ ... }, " ") .. "\n")
	io.stdout:flush()
end

local function show(value)
	if type(value) ~= "table" then
		return type(value) == "string" and ("%q"):format(value) or tostring(value)
	end
	local parts = {}
	for key, item in pairs(value) do
		parts[#parts + 1] = show(key) .. "=" .. show(item)
	end
	table.sort(parts)
	return "{" .. table.concat(parts, ",") .. "}"
end

-- Compares by content; 1 and 1.0 differ.
function case.equal(got, wanted)
	if show(got) ~= show(wanted) then
		error(("got %s, wanted %s"):format(show(got):sub(1, 400), show(wanted):sub(1, 400)), 2)
	end
end

-- Expects `f(...)` to raise, and returns the error as text.
function case.fails(f, ...)
	local ok, reason = pcall(f, ...)
	if ok then error("no error was raised", 2) end
	return tostring(reason)
end

-- Waits for `condition()` to hold.
function case.eventually(condition)
	for _ = 1, PATIENCE do
		if condition() then return end
		skynet.sleep(1)
	end
	error("the condition never held", 2)
end

function case.run()
	for _, each in ipairs(cases) do say("plan", each.name) end
	skynet.start(function()
		skynet.fork(function()
			for _, each in ipairs(cases) do
				local ok, reason = xpcall(each.body, debug.traceback)
				say(ok and "pass" or "fail", each.name, ok and "" or (tostring(reason):gsub("\n", "\\n")))
			end
			skynet.abort()
		end)
	end)
end

return setmetatable(case, {
	__call = function(_, name, body)
		assert(name:match("^[%w_]+$"), "a case's name is one word")
		assert(not cases[name], "two cases have the name " .. name)
		cases[#cases + 1], cases[name] = { name = name, body = body }, true
	end,
})
