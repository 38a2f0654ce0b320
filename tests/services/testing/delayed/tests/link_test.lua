-- For --latency 400 --jitter 100.
local skynet = require "skynet"
local db = require "skyloom.db"
local gateway = require "skyloom.gateway"
local socket = require "skynet.socket"
local test = require "skyloom.test"
local timer = require "skyloom.timer"

---@param from number
---@param to number
---@return integer
local function milliseconds(from, to) return math.floor((to - from) * 1000 + 0.5) end

test.case("each direction takes half of the latency, and up to half of the jitter", function()
	local ada, trips = test.client(), {}
	for _ = 1, 200 do
		local sent = timer.now()
		local handled = ada:call "now"
		table.insert(trips, milliseconds(sent, handled))
		table.insert(trips, milliseconds(handled, timer.now()))
	end
	table.sort(trips)
	test.truthy(trips[1] >= 200 and trips[1] < 205, "the shortest took " .. trips[1])
	test.truthy(trips[#trips] > 245 and trips[#trips] <= 250, "the longest took " .. trips[#trips])
end)

test.case("order is kept, and pushes waits for the answers to what was sent", function()
	local ada, sent = test.client(), {}
	for value = 1, 50 do
		ada:send("echo", { value = value })
		sent[value] = value
		test.advance(0.003)
	end
	test.equal(ada:pushes "echo", sent)
	ada:send("echo", { value = "soon" })
	test.equal(ada:expect("echo", 0), "soon")
end)

test.case("settle waits for a request, and advance does not", function()
	local ada = test.client()
	local began = timer.now()
	test.settle()
	ada:send("store", { value = 1 })
	test.advance(0.1)
	test.equal({ milliseconds(began, timer.now()), db.get "stored" }, { 100 })
	test.settle()
	test.equal(db.get "stored", 1)
end)

test.case("the end of a case waits for a request", function()
	test.expect_error "a complaint"
	test.client():send "complain"
end)

test.case("a disconnect is delayed, and follows what was sent", function()
	local ada = test.client()
	skynet.fork(ada.disconnect, ada)
	test.advance(0.19)
	test.truthy(gateway.address(ada.id))
	test.advance(0.07)
	test.equal(gateway.address(ada.id), nil)
	test.equal(ada:resume(), true)
	ada:send("store", { value = 2 })
	ada:disconnect()
	test.equal({ db.get "stored", gateway.address(ada.id) }, { 2 })
end)

test.case("what was written before a kick, a crash or a restart still arrives", function()
	local ada = test.client()
	gateway.kick(ada.id, "go away")
	test.equal(ada:expect("sys.kicked").message, "go away")
	for _, stop in ipairs { test.crash, test.restart } do
		ada:login()
		gateway.push(ada.id, "news", 1)
		test.advance(0.01)
		stop()
		test.raises(function() ada:call "now" end, "not connected")
		test.equal(ada:pushes "news", { 1 })
	end
end)

test.case("a crash with steps to spare comes after a request, and one with none loses it", function()
	local ada = test.client()
	ada:send("store", { value = "kept" })
	test.crash { after_steps = 1000 }
	ada:login()
	ada:send("store", { value = "lost" })
	test.crash()
	test.equal(db.get "stored", "kept")
end)

test.case("bytes in flight hold back no frame, and a settle ends although a room ticks", function()
	local ada, ticks, count = test.client(), {}, 0
	ada:call "play"
	test.advance(1)
	for _ = 1, 2000 do
		test.advance(0.001)
		if not ticks[ada.room.tick] then ticks[ada.room.tick], count = true, count + 1 end
	end
	test.truthy(count >= 38, "frames in two seconds: " .. count)
	local began = timer.now()
	test.settle()
	test.equal(milliseconds(began, timer.now()), 500)
end)

test.case("output past what the link holds counts as unsent", function()
	local ada, page = test.client(), ("x"):rep(50000)
	local function send_pages(count)
		for _ = 1, count do
			gateway.push(ada.id, "page", page)
			test.advance(0)
		end
	end
	send_pages(80)
	test.equal(#ada:pushes "page", 80)
	send_pages(90)
	test.equal(gateway.address(ada.id), nil)
end)

test.case("time in flight is not taken for a hang", function()
	local ada = test.client()
	for _ = 1, 1600 do ada:call "sys.ping" end
	test.truthy(timer.now() > 600)
end)

test.case("the game's own sockets are not delayed", function()
	local began = timer.now()
	socket.start(socket.listen("127.0.0.1", 2), function(id)
		socket.start(id)
		socket.write(id, socket.read(id, 2))
	end)
	local id = socket.open("127.0.0.1", 2)
	socket.write(id, "hi")
	test.equal({ socket.read(id, 2), timer.now() }, { "hi", began })
end)
