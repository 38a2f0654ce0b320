-- A client for load tests: build/skyloom bots game_example/bot.lua --count 200 --ramp 5 --duration 30
return function(bot)
	bot:call "sys.guest"
	bot:call "play"
	local angle = math.random() * 2 * math.pi
	bot:every(0.1, function()
		angle = angle + math.random() - 0.5
		bot:send("room.steer", { x = math.cos(angle), y = math.sin(angle) })
		if math.random(30) == 1 then bot:call "room.dash" end
		if math.random(100) == 1 then bot:call "leaders" end
	end)
end
