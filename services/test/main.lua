-- The service skyloom.test: once the game has started, it loads a test file and runs one of its cases.
local skynet = require "skynet"
local clock = require "skyloom.internal.test.clock"
local compare = require "skyloom.internal.test.compare"
local suite = require "skyloom.internal.test.suite"
local trial = require "skyloom.internal.trial"

local HOME = debug.getinfo(1, "S").source:match "^(.*/)services/test/main%.lua$"

---The lines of the game's and the test's code that a coroutine is in, the innermost first.
---@param thread thread
---@return string[]
local function places(thread)
	local list, level = {}, 0
	while #list < 10 do
		local frame = debug.getinfo(thread, level, "Sl")
		if not frame then break end
		local is_ours = frame.source:find(HOME .. "lualib/", 1, true) or frame.source:find(HOME .. "services/", 1, true)
		if frame.currentline > 0 and not is_ours then
			list[#list + 1] = (frame.source:match "^@(.*)" or frame.short_src) .. ":" .. frame.currentline
		end
		level = level + 1
	end
	return list
end

---@param failure any
---@param thread? thread where it happened, if not here
---@return string
local function locate(failure, thread)
	local has_text = type(failure) ~= "table" or (debug.getmetatable(failure) or {}).__tostring
	local text = has_text and tostring(failure) or compare.show(failure)
	for index, place in ipairs(places(thread or coroutine.running())) do
		if index > 1 then
			text = text .. "\n  from " .. place
		elseif not text:find(place .. ":", 1, true) then
			text = place .. ": " .. text
		end
	end
	return text
end

---@param from integer
---@param filter string
---@return integer? number
local function find_case(from, filter)
	for number = from, #suite.cases do
		if suite.cases[number].name:find(filter, 1, true) then return number end
	end
	return nil
end

local function run()
	local file, first, filter = trial.wanted()
	local chunk, problem = loadfile(file)
	if not chunk then error(problem, 0) end
	chunk()
	suite.has_loaded = true
	if not suite.cases[1] then error(file .. " declares no case: use test.case(name, function() ... end)", 0) end
	local number = find_case(first, filter)
	if not number then return end
	trial.begin(suite.cases[number].name, find_case(number + 1, filter) or 0)
	suite.cases[number].body()
	trial.settle()
	local failure = suite.check_errors()
	if failure then error(failure, 0) end
end

skynet.start(function()
	local runner = skynet.fork(function()
		trial.settle()
		local _, failure = xpcall(run, locate)
		-- The log gets the time to take in what led to a failure.
		trial.settle()
		trial.finish(failure)
	end)
	clock.guard(function()
		local text = "still waiting here after %d s of virtual time (to let more pass, use test.advance)"
		trial.finish(locate(text:format(clock.PATIENCE), runner))
	end)
end)
