-- What a service puts off until it is needed must look as if it had been there all along.
local skynet = require "skynet"
local case = require "case"

case("a_timer_whose_coroutine_nobody_takes_costs_little_and_one_that_is_taken_is_real", function()
	collectgarbage()
	local before, fired = collectgarbage "count", 0
	local function count() fired = fired + 1 end
	for _ = 1, 10000 do skynet.timeout(1, count) end
	assert(collectgarbage "count" - before < 1000, "each has a coroutine")
	local function tail() return skynet.timeout(1, count) end
	case.equal({ type(tail()), type((skynet.timeout(1, count))) }, { "thread", "thread" })
	case.eventually(function() return fired == 10002 end)
end)

case("such_a_timer_is_listed_and_can_be_killed", function()
	local fired, tasks = {}, {}
	skynet.timeout(2, function() fired.first = true end)
	skynet.timeout(2, function() fired.second = true end)
	skynet.task(tasks)
	local earliest, thread = math.huge, nil
	for key in pairs(tasks) do
		local name, session = key:match "^(thread: %w+) session: (%d+)$"
		if name and tonumber(session) < earliest then earliest, thread = tonumber(session), name end
	end
	assert(skynet.killthread(thread))
	case.eventually(function() return fired.second end)
	case.equal(fired, { second = true })
end)

case("a_library_that_a_file_names_is_a_plain_table", function()
	case.equal({ getmetatable(math), rawget(math, "pi"), next(os) ~= nil }, { nil, math.pi, true })
	assert(package.loaded.math == math and require "os" == os)
end)

case("a_library_that_no_file_names_works_when_it_is_reached_otherwise", function()
	local name = "ut" .. "f" .. 8
	local library = _G[name]
	case.equal(load("return " .. name .. ".char(0x4e16)")(), "世")
	library.extra = "mine"
	local copy = {}
	for key, value in pairs(library) do copy[key] = value end
	case.equal({ copy.extra, _G[name].extra, copy.len "世界", (getmetatable(_G[name])) }, { "mine", "mine", 2 })
end)

case("the_debug_protocol_keeps_what_it_was_given_when_a_reloader_forgets_modules", function()
	local before = {}
	for name in pairs(package.loaded) do before[name] = true end
	skynet.info_func(function() return "kept" end)
	for name in pairs(package.loaded) do
		if not before[name] then package.loaded[name] = nil end
	end
	case.equal(skynet.call(skynet.self(), "debug", "INFO"), "kept")
end)

case.run()
