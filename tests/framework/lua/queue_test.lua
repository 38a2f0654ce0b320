-- skynet.queue: critical sections that span waits.
local case = require "case"
local queue = require "skynet.queue"
local skynet = require "skynet"

case("sections_run_one_at_a_time_in_order_of_arrival", function()
	local section, steps = queue(), {}
	for i = 1, 3 do
		skynet.fork(section, function()
			steps[#steps + 1] = "in" .. i
			skynet.sleep(4 - i)
			steps[#steps + 1] = "out" .. i
		end)
	end
	case.eventually(function() return #steps == 6 end)
	case.equal(steps, { "in1", "out1", "in2", "out2", "in3", "out3" })
end)

case("a_section_nests_and_passes_arguments_and_results", function()
	local section = queue()
	local function swap(a, b) return b, nil, a end
	case.equal(table.pack(section(section, swap, 1, 2)), { 2, nil, 1, n = 3 })
	case.equal(skynet.queue, queue)
end)

case("an_error_reaches_the_caller_and_lets_the_next_one_in", function()
	local section, entered = queue(), false
	local reason = case.fails(section, function()
		skynet.fork(section, function() entered = true end)
		skynet.sleep(1)
		error(entered and "entered too soon" or "out of gold")
	end)
	assert(reason:find "out of gold", reason)
	case.eventually(function() return entered end)
end)

case("a_long_queue_is_served_in_order", function()
	local section, order = queue(), {}
	for i = 1, 5000 do
		skynet.fork(section, function()
			if i == 1 then skynet.yield() end
			order[#order + 1] = i
		end)
	end
	case.eventually(function() return #order == 5000 end)
	for i = 1, 5000 do assert(order[i] == i) end
end)

case("killing_the_owner_or_a_waiter_does_not_block_the_rest", function()
	local section, entered = queue(), false
	local owner = skynet.fork(section, skynet.wait)
	local waiter = skynet.fork(section, error)
	skynet.fork(section, function() entered = true end)
	skynet.yield()
	skynet.killthread(waiter)
	skynet.killthread(owner)
	case.eventually(function() return entered end)
end)

case("mqueue_handles_one_request_at_a_time_and_passes_errors_back", function()
	local mqueue, steps = require "skynet.mqueue", {}
	mqueue.register(function(word)
		steps[#steps + 1] = "in " .. word
		skynet.sleep(1)
		steps[#steps + 1] = "out " .. word
		if word == "bad" then error("refused", 0) end
		if word == "call" then return mqueue.size(), word end
	end)
	mqueue.send(skynet.self(), "send")
	case.equal({ mqueue.call(skynet.self(), "call") }, { 0, "call" })
	case.equal(steps, { "in send", "out send", "in call", "out call" })
	assert(case.fails(mqueue.call, skynet.self(), "bad"):find "refused")
end)

case.run()
