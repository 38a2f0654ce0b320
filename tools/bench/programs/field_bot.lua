-- For `skyloom bots`: joins a field, and steers once a tick.
return function(bot)
	bot:call "sys.guest"
	bot:call "play"
	local angle = math.random() * 2 * math.pi
	bot:every(1 / 20, function()
		angle = (angle + (math.random() - 0.5) / 2) % (2 * math.pi)
		bot:send("room.steer", { angle = angle })
	end)
end
