-- The service skyloom.test: once the game has started, it loads a test file and runs one of its cases.
local skynet = require "skynet"
local clock = require "skyloom.internal.testing.test.clock"
local compare = require "skyloom.internal.testing.test.compare"
local game_frames = require "skyloom.internal.kit.game_frames"
local suite = require "skyloom.internal.testing.test.suite"
local runner = require "skyloom.internal.testing.test.runner"

---Returns the failure's text, with the places in the game's code that led to it.
---@param failure any
---@param thread? thread where it happened, if not here
---@return string
local function locate(failure, thread)
	local has_text = type(failure) ~= "table" or (debug.getmetatable(failure) or {}).__tostring
	local text = has_text and tostring(failure) or compare.show(failure)
	for index, frame in ipairs(game_frames(thread or coroutine.running(), 10)) do
		local place = (frame.source:match "^@(.*)" or frame.short_src) .. ":" .. frame.currentline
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
	local file, first, filter = runner.selection()
	local chunk, problem = loadfile(file)
	if not chunk then error(problem, 0) end
	chunk()
	suite.has_loaded = true
	if not suite.cases[1] then error(file .. " declares no case: use test.case(name, function() ... end)", 0) end
	local number = find_case(first, filter)
	if not number then return end
	runner.begin_case(suite.cases[number].name, find_case(number + 1, filter) or 0)
	suite.cases[number].body()
	clock.settle()
	local failure = suite.check_errors()
	if failure then error(failure, 0) end
end

skynet.start(function()
	local thread = skynet.fork(function()
		runner.settle()
		local _, failure = xpcall(run, locate)
		-- Let the log receive the lines that led to a failure.
		runner.settle()
		runner.finish(failure)
	end)
	clock.on_hang(function()
		local text = "still waiting here after %d s of virtual time (to let more pass, use test.advance)"
		runner.finish(locate(text:format(clock.HANG_SECONDS), thread))
	end)
end)
