-- Waiting in unusual places: the program's own coroutines, C functions, and coroutines that are killed.
local skynet = require "skynet.manager"
local case = require "case"
local background = require "background"

case("a_call_where_lua_cannot_yield_raises_before_anything_is_sent", function()
	local peer = skynet.newservice "peer"
	local reason = case.fails(table.sort, { 1, 2 }, function() return skynet.call(peer, "lua", "note", "sent") end)
	assert(reason:find("skynet.call cannot wait here", 1, true), reason)
	case.fails(string.gsub, "a", "a", coroutine.wrap(function() skynet.call(peer, "lua", "note", "sent") end))
	case.equal({ skynet.call(peer, "lua", "notes"), skynet.task() }, { {}, 0 })
end)

case("coroutines_within_coroutines_may_call_sleep_and_yield", function()
	local peer, seen = skynet.newservice "peer", {}
	local inner = coroutine.wrap(function()
		skynet.sleep(1)
		coroutine.yield(skynet.call(peer, "lua", "echo", "first"))
		return "second", nil
	end)
	local outer = coroutine.create(function(word) return word, inner(), coroutine.yield(inner()) end)
	seen[1] = table.pack(coroutine.resume(outer, "given"))
	seen[2] = table.pack(coroutine.resume(outer, "last"))
	seen[3] = table.pack(coroutine.resume(outer))
	case.equal(seen, {
		{ true, "second", n = 3 },
		{ true, "given", "first", "last", n = 4 },
		{ false, "cannot resume dead coroutine", n = 2 },
	})
end)

case("a_wrapped_coroutine_that_raises_closes_its_variables", function()
	local closed = false
	local reason = case.fails(coroutine.wrap(function()
		local _ <close> = setmetatable({}, { __close = function() closed = true end })
		skynet.yield()
		error("inside", 0)
	end))
	case.equal({ reason:match "inside$", closed }, { "inside", true })
end)

case("a_coroutine_that_the_service_resumes_cannot_be_resumed_by_hand", function()
	local woke = 0
	local sleeper = skynet.fork(function()
		skynet.wait()
		woke = woke + 1
	end)
	case.equal((coroutine.resume(sleeper)), false)
	skynet.yield()
	case.equal({ (coroutine.resume(sleeper)), (coroutine.resume(coroutine.running())) }, { false, false })
	skynet.wakeup(sleeper)
	skynet.yield()
	case.equal(woke, 1)
end)

case("killthread_ends_a_fork_a_timer_a_sleep_and_a_call", function()
	local peer, ran, closed = skynet.newservice "peer", {}, 0
	local function note() ran[#ran + 1] = true end
	local function guarded(wait, ...)
		local _ <close> = setmetatable({}, { __close = function() closed = closed + 1 end })
		wait(...)
		note()
	end
	local threads = {
		skynet.fork(guarded, skynet.sleep, 2, "token"),
		skynet.fork(guarded, skynet.call, peer, "lua", "hold"),
	}
	skynet.yield()
	table.insert(threads, skynet.timeout(0, note))
	table.insert(threads, skynet.timeout(2, note))
	table.insert(threads, skynet.fork(note))
	for _, thread in ipairs(threads) do assert(skynet.killthread(thread) == thread and not skynet.killthread(thread)) end
	skynet.dispatch_unknown_response(note)
	skynet.call(peer, "lua", "release", 1, true)
	skynet.sleep(4, "token") -- fires after the killed timers would
	case.equal({ ran, closed, skynet.task(), skynet.killthread(coroutine.running()) }, { {}, 2, 0 })
end)

case("killing_a_handler_fails_its_caller", function()
	local handler
	skynet.dispatch("lua", function()
		handler = coroutine.running()
		skynet.wait()
	end)
	local job = background(skynet.call, skynet.self(), "lua")
	case.eventually(function() return handler end)
	case.equal(select("#", skynet.call(skynet.self(), "debug", "KILLTASK", tostring(handler))), 0)
	case.equal((job.join()), false)
end)

case("a_fraction_of_a_hundredth_is_milliseconds_and_never_less", function()
	local order = {}
	for _, hundredths in ipairs { 0.1, 0.4, 0.7 } do
		local began = skynet.hpc()
		skynet.timeout(hundredths, function()
			table.insert(order, skynet.hpc() - began >= hundredths * 1e7 and hundredths or "early")
		end)
	end
	case.eventually(function() return #order == 3 end)
	case.equal(order, { 0.1, 0.4, 0.7 })
end)

case("the_memory_of_a_crowd_of_coroutines_is_given_back", function()
	for _ = 1, 20000 do skynet.fork(skynet.yield) end
	skynet.yield()
	skynet.yield()
	local peak, give_up = collectgarbage "count", skynet.now() + 1500
	while collectgarbage "count" > peak / 4 do
		assert(skynet.now() < give_up, "the pool keeps its peak")
		skynet.sleep(20)
	end
end)

case("a_killed_coroutine_lets_go_of_its_token_at_any_depth", function()
	local tokens, threads = setmetatable({}, { __mode = "k" }), {}
	local function wait(depth)
		if depth > 0 then return coroutine.wrap(wait)(depth - 1) end
		local token = {}
		tokens[token] = true
		skynet.wait(token)
	end
	for depth = 0, 3 do table.insert(threads, skynet.fork(wait, depth)) end
	skynet.yield()
	assert(next(tokens))
	for _, thread in ipairs(threads) do assert(skynet.killthread(thread)) end
	collectgarbage()
	case.equal(next(tokens), nil)
end)

case.run()
