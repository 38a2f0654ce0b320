-- Tests for game code, which `skyloom test` runs. Each case gets a fresh node, on which the game has started.
if not require("skyloom.internal.api.node_state").test_seed() then
	error("skyloom.test works only under `skyloom test`", 0)
end

local check_options = require "skyloom.internal.kit.options"
local clock = require "skyloom.internal.testing.test.clock"
local compare = require "skyloom.internal.testing.test.compare"
local expect = require "skyloom.internal.kit.expect"
local fake_client = require "skyloom.internal.testing.test.fake_client"
local logger = require "skyloom.internal.api.logger"
local restarts = require "skyloom.internal.testing.test.restarts"
local runner = require "skyloom.internal.testing.test.runner"
local suite = require "skyloom.internal.testing.test.suite"
local to_nanoseconds = require("skyloom.internal.kit.time").to_nanoseconds

local YEAR_2100 = 4102444800

local test = {}

---@param name string
---@param body fun() it runs in a service, and may wait
function test.case(name, body)
	expect(type(name) == "string" and name ~= "" and type(body) == "function", "test.case takes a name and a function")
	expect(not suite.has_loaded, "test.case belongs at the top level of a file, not inside a case")
	table.insert(suite.cases, { name = name, body = body })
end

---@class skyloom.TestClientOptions
---@field guest? boolean if false, the client is only connected
---@field state? table the guest's stored state, which gets the game's upgrades and defaults at the login
---@field upgrades? integer how many of the game's `upgrades` that state has had; all by default

---Returns a fake client on the game's gateway, logged in as a new guest.
---@param options? skyloom.TestClientOptions
---@return skyloom.TestClient
function test.client(options)
	options = options or {}
	check_options("test.client", options, { guest = "boolean", state = "table", upgrades = "number" })
	expect(options.state or not options.upgrades, 'test.client: "upgrades" needs a "state"')
	expect(not options.state or options.guest ~= false, 'test.client: "state" needs a login, so leave "guest" out')
	return fake_client(options)
end

---Kills the game, as SIGKILL does, and starts it again on the same database. Clients must then log in again.
---@param options? { after_steps?: integer } lets that many messages and database jobs run first; none by default
function test.crash(options)
	check_options("test.crash", options or {}, { after_steps = "number" })
	local steps = options and options.after_steps or 0
	expect(math.type(steps) == "integer" and steps >= 0, 'test.crash: "after_steps" is an integer from 0, not %s', steps)
	restarts.crash(steps)
end

---Shuts the game down, as SIGTERM does, and starts it again on the same database. Clients must then log in again.
function test.restart() restarts.restart() end

---Lets virtual time pass. Every timer on the way fires.
---@param seconds number
function test.advance(seconds)
	to_nanoseconds("test.advance", seconds, 0)
	clock.advance(seconds)
end

---Sets the date that `os.time` and `skynet.time` return. No time passes, so no timer fires.
---@param time integer seconds since 1970
function test.set_time(time)
	if type(time) ~= "number" or not (time >= 0 and time <= YEAR_2100) or time % 1 ~= 0 then
		error("test.set_time takes whole seconds since 1970, up to the year 2100, not " .. compare.show(time), 2)
	end
	runner.set_time(time)
end

---Returns once every message has been handled. No time passes, except for up to one round trip with `--latency`.
function test.settle() clock.settle() end

---Tables are compared by content.
---@param actual any
---@param expected any
---@param note? string shown with a failure
function test.equal(actual, expected, note)
	local path, one, other = compare.difference(actual, expected)
	if not path then return end
	local report = compare.report(note or "the values differ", compare.show(expected), compare.show(actual))
	if path ~= "" then
		report = ("%s\n  at %s: expected %s, actual %s"):format(report, path, compare.show(other), compare.show(one))
	end
	error(report, 0)
end

---@param actual any
---@param expected number
---@param tolerance? number 1e-9 by default
function test.near(actual, expected, tolerance)
	tolerance = tolerance or 1e-9
	if type(actual) == "number" and math.abs(actual - expected) <= tolerance then return end
	local wanted = ("%s, give or take %s"):format(expected, tolerance)
	error(compare.report("the numbers differ", wanted, compare.show(actual)), 0)
end

---@generic T
---@param value T?
---@param note? string shown with a failure
---@return T value
function test.truthy(value, note)
	return value or error(compare.report(note or "the check failed", "a true value", compare.show(value)), 0)
end

---`body` must raise. Services may log that error too.
---@param body fun()
---@param text? string what the error must contain
---@return any error
function test.raises(body, text)
	expect(type(body) == "function", "test.raises takes a function first, not a %s", type(body))
	clock.settle()
	local before = suite.count_errors()
	local ok, failure = pcall(body)
	local expected = text and "an error with " .. compare.show(text) or "an error"
	if ok then error(compare.report("nothing was raised", expected, "it returned " .. compare.show(failure)), 0) end
	if not logger.describe(failure):find(text or "", 1, true) then
		error(compare.report("another error was raised", expected, logger.describe(failure)), 0)
	end
	clock.settle()
	suite.allow_errors(text or "", before)
	return failure
end

---Lets time pass until `condition` returns a true value, and returns that.
---@param condition fun(): any
---@param seconds? number 60 by default
---@return any
function test.eventually(condition, seconds)
	seconds = seconds or 60
	to_nanoseconds("test.eventually", seconds, 0)
	return clock.await(condition, seconds) or error(("the condition did not hold within %s s"):format(seconds), 0)
end

---An error that a service logs fails the case, unless it contains this text. One such error must be logged.
---@param text string
function test.expect_error(text)
	expect(type(text) == "string", "test.expect_error takes a string, not a %s", type(text))
	local caller = debug.getinfo(2, "Sl")
	table.insert(suite.expected_errors, { text = text, place = caller.short_src .. ":" .. caller.currentline })
end

return test
