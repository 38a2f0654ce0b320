-- `require` inside a coroutine. The module may wait while it loads, and its init functions have run when it returns.
local skynet = require "skynet"
local scheduling = require "skyloom.internal.api.scheduling"

local init_lists = scheduling.init_lists()

---@class skyloom.internal.Loading
---@field loader thread
---@field waiters table[] a token for each coroutine that wants the same module

---@type table<string, skyloom.internal.Loading>
local loading = {}

---@param name string
---@return function open, any detail
local function search(name)
	local misses = {}
	for _, searcher in ipairs(package.searchers) do
		local open, detail = searcher(name)
		if type(open) == "function" then return open, detail end
		misses[#misses + 1] = open
	end
	error(("module '%s' not found:\n\t%s"):format(name, table.concat(misses, "\n\t")), 0)
end

---@param name string
---@param under_way skyloom.internal.Loading
---@return any
local function await(name, under_way)
	if coroutine.status(under_way.loader) ~= "suspended" then error(("module '%s' requires itself"):format(name), 0) end
	local token = {}
	table.insert(under_way.waiters, token)
	skynet.wait(token)
	return package.loaded[name] or error(("module '%s' failed to load in another coroutine"):format(name), 0)
end

---@param name string
---@return any
return function(name)
	if loading[name] then return await(name, loading[name]) end
	local open, detail = search(name)
	local thread, inits, waiters = coroutine.running(), {}, {}
	local outer_inits, age = init_lists[thread], nil
	local _ <close> = setmetatable({}, {
		__close = function()
			if age then scheduling.swap_age(age) end
			init_lists[thread], loading[name] = outer_inits, nil
			for _, token in ipairs(waiters) do skynet.wakeup(token) end
		end,
	})
	init_lists[thread], loading[name] = inits, { loader = thread, waiters = waiters }
	age = scheduling.swap_age(0) -- the tables that the module makes are its own, and not this handler's

	local module = open(name, detail)
	for _, init in ipairs(inits) do init() end
	if module == nil then module = package.loaded[name] or true end
	package.loaded[name] = module
	return module
end
