-- `skynet.request`: several calls at once, taken in the order of their answers.
local skynet = require "skynet"
local observer = require "skyloom.internal.api.observer"
local scheduling = require "skyloom.internal.api.scheduling"

---@class skynet.Requests
---@field [integer] table each an address, a protocol and arguments, with `n` if there are nils among them
---@field timeout? true set once `select` has given up
---@field private helpers? table<thread, true> the coroutines that are still calling, and the timer's
---@operator call(table): skynet.Requests
local Requests = {}
Requests.__index = Requests

---@param request table
---@return skynet.Requests
function Requests:add(request)
	assert(type(request) == "table", "a request is a table of an address, a protocol and arguments")
	assert(not self.helpers, "cannot add a request after select")
	self[#self + 1] = request
	return self
end

---Stops waiting for the answers that have not come.
function Requests:close()
	for helper in pairs(self.helpers or {}) do
		self.helpers[helper] = nil
		scheduling.kill(helper)
	end
end

---@param ok boolean
---@return table|false
local function answer_of(ok, ...)
	return ok and table.pack(...)
end

---Iterates over each request and its answer: a packed list, or false if the call failed.
---@param timeout? number hundredths of a second
---@return fun(): table?, (table|false)?
---@return nil
---@return nil
---@return skynet.Requests closed when the loop ends
function Requests:select(timeout)
	assert(not self.helpers, "select can be used once")
	observer.note_send()
	local helpers, answered, answers, taken = {}, {}, {}, 0
	self.helpers = helpers

	local function finish()
		helpers[coroutine.running()] = nil
		skynet.wakeup(self)
	end

	local function call(request)
		local answer = answer_of(pcall(skynet.call, table.unpack(request, 1, request.n)))
		answered[#answered + 1] = request
		answers[#answered] = answer
		finish()
	end

	local function give_up()
		self.timeout = true
		finish()
	end

	for _, request in ipairs(self) do helpers[skynet.fork(call, request)] = true end
	if timeout then helpers[skynet.timeout(timeout, give_up)] = true end

	local function take()
		while taken == #answered do
			if taken == #self or self.timeout then return end
			skynet.wait(self)
		end
		taken = taken + 1
		return answered[taken], answers[taken]
	end

	return take, nil, nil, self
end

Requests.__call = Requests.add
Requests.__close = Requests.close

return {
	---@param first? table
	---@return skynet.Requests
	request = function(first)
		local requests = setmetatable({}, Requests)
		return first and requests:add(first) or requests
	end,
}
