-- What the test file has declared, and which of the errors in the log the running case expects.
local runner = require "skyloom.internal.testing.test.runner"

local suite = {}

---@type { name: string, body: fun() }[]
suite.cases = {}
suite.has_loaded = false
---@type { text: string, place: string }[]
suite.expected_errors = {}

---@type table<integer, true> by the number of the logged error
local allowed = {}

---Iterates over the errors that services have logged, after the first `skipped`.
---@param skipped integer
---@return fun(): integer?, string?
local function logged_errors(skipped)
	local number = skipped
	return function()
		number = number + 1
		local text = runner.logged_error(number)
		return text and number, text
	end
end

---@return integer
function suite.count_errors()
	local count = 0
	for number in logged_errors(0) do count = number end
	return count
end

---Marks the logged errors that contain `text` as expected.
---@param text string
---@param skipped integer
---@return boolean found
function suite.allow_errors(text, skipped)
	local found = false
	for number, logged in logged_errors(skipped) do
		if logged:find(text, 1, true) then allowed[number], found = true, true end
	end
	return found
end

---@return string? failure
function suite.check_errors()
	for _, expected in ipairs(suite.expected_errors) do
		if not suite.allow_errors(expected.text, 0) then
			return ("%s: no service logged an error with %q"):format(expected.place, expected.text)
		end
	end
	for number, logged in logged_errors(0) do
		if not allowed[number] then
			return "a service logged an error (test.expect_error allows one):\n" .. logged:gsub("\nstack traceback:.*", "")
		end
	end
	return nil
end

return suite
