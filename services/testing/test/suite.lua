-- What the test file has declared, and which of the errors in the log the running case expects.
local trial = require "skyloom.internal.testing.test.trial"

local suite = {}

---@type { name: string, body: fun() }[]
suite.cases = {}
suite.has_loaded = false
---@type { text: string, place: string }[]
suite.expected_errors = {}

---@type table<integer, true> by the number of the logged error
local excused = {}

---Each error that a service has logged, after the first `skipped`.
---@param skipped integer
---@return fun(): integer?, string?
local function logged_errors(skipped)
	local number = skipped
	return function()
		number = number + 1
		local text = trial.logged_error(number)
		return text and number, text
	end
end

---@return integer
function suite.count_errors()
	local count = 0
	for number in logged_errors(0) do count = number end
	return count
end

---@param text string
---@param skipped integer
---@return boolean found whether a logged error holds the text
function suite.excuse(text, skipped)
	local found = false
	for number, logged in logged_errors(skipped) do
		if logged:find(text, 1, true) then excused[number], found = true, true end
	end
	return found
end

---@return string? failure
function suite.check_errors()
	for _, expected in ipairs(suite.expected_errors) do
		if not suite.excuse(expected.text, 0) then
			return ("%s: no service logged an error with %q"):format(expected.place, expected.text)
		end
	end
	for number, logged in logged_errors(0) do
		if not excused[number] then
			return "a service logged an error (test.expect_error allows one):\n" .. logged:gsub("\nstack traceback:.*", "")
		end
	end
	return nil
end

return suite
