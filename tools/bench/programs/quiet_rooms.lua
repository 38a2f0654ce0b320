-- The CPU that rooms with no players take. With `kind` "idle" there are `size` empty ones. Otherwise there is one that
-- ticks, with `size` entities that never change and a map of as many cells, of which one changes in each tick.
local skynet = require "skynet"
local report = require "report"
local rooms = require "skyloom.rooms"
local timer = require "skyloom.timer"

local SECONDS = 5

skynet.start(function()
	local size = tonumber(skynet.getenv "size")
	if skynet.getenv "kind" == "idle" then
		for _ = 1, size do rooms.create "lobby" end
	else
		rooms.create("forest", { data = size })
	end
	skynet.sleep(300)
	local cpu, time = os.clock(), timer.now()
	skynet.sleep(SECONDS * 100)
	report.figure("cpu", (os.clock() - cpu) / (timer.now() - time) * 100, "%core")
	report.finish()
end)
