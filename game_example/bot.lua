-- A client for load tests: build/skyloom bots game_example/bot.lua --count 200 --ramp 5 --duration 30
return function(bot)
	bot:call "sys.guest"
	bot:call "play"
	local angle = math.random() * 2 * math.pi
	-- Like the page, it steers once for each of the arena's ticks.
	bot:every(1 / 30, function()
		angle = angle + (math.random() - 0.5) * 0.6
		bot:send("room.steer", { x = math.cos(angle), y = math.sin(angle), dash = math.random(90) == 1 })
		if math.random(300) == 1 then bot:call "leaders" end
	end)
end
