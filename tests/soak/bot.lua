-- A player of the arena who comes and goes in every way, until the config's `seconds` have passed. It prints what it
-- does, and raises at any answer that a healthy server would not give.
local skynet = require "skynet"

local SECONDS, VISIT, GRACE = tonumber(skynet.getenv "seconds"), tonumber(skynet.getenv "visit"),
	tonumber(skynet.getenv "grace")
local STEP, TICKS_PER_STEP = 0.1, 3
local ITEMS = { "trail", "magnet", "turbo", "shield" }

local newest_player = 1

local function now() return skynet.hpc() / 1e9 end

local function did(activity) io.stderr:write("did " .. activity .. "\n") end

-- Gives whether the command succeeded. It may fail only with the codes that are named.
local function attempt(bot, cmd, args, ...)
	local ok, result = bot:try(cmd, args)
	if ok then return true end
	for _, code in ipairs { ... } do
		if result.code == code then return false end
	end
	error(("%s failed with %s: %s"):format(cmd, result.code, result.message), 2)
end

-- To anyone of late, whether online or not.
local function give(bot)
	local to = math.random(math.max(newest_player - 2 * bot.count, 1), newest_player)
	if to == bot.id then to = to > 1 and to - 1 or newest_player end
	if to ~= bot.id and attempt(bot, "give", { to = to, coins = math.random(3) }, "too_poor") then did "gifts" end
end

local function buy(bot, item)
	if attempt(bot, "buy", { item = item }, "too_poor", "owned") then did "purchases" end
end

local ERRANDS = {
	give,
	give,
	function(bot) buy(bot, ITEMS[math.random(#ITEMS)]) end,
	function(bot) bot:call "leaders" end,
	function(bot) bot:call("rename", { name = "Bot " .. math.random(1e6) }) end,
	function(bot) attempt(bot, "room.steer", { x = 0, y = 0, dash = true }, "not_in_room") end,
	function(bot) attempt(bot, "room.say", { text = "hello " .. math.random(1e6) }, "not_in_room", "too_fast") end,
}

local function fly(bot, seconds)
	local ends, angle = now() + seconds, math.random() * 2 * math.pi
	bot:every(STEP, function()
		angle = angle + math.random() - 0.5
		for _ = 1, TICKS_PER_STEP do bot:send("room.steer", { x = math.cos(angle), y = math.sin(angle) }) end
		if math.random(10) == 1 then ERRANDS[math.random(#ERRANDS)](bot) end
		return now() < ends
	end)
end

local function log_in(bot, account, is_new)
	if is_new then
		account.token, account.name = bot:call("sys.guest").token, nil
		newest_player = math.max(newest_player, bot.id)
		did "new accounts"
		buy(bot, ITEMS[1])
	elseif account.name then
		bot:call("sys.login", { name = account.name, password = "soak" })
	else
		bot:call("sys.resume", { token = account.token })
	end
	did "logins"
end

local function join(bot)
	bot:call "play"
	did "joins"
end

local function duel(bot)
	if not attempt(bot, "duel", nil, "in_match", "already_queued") then return end
	if bot:wait("sys.ticket").outcome == "matched" then did "duels" end
end

-- Hangs up with a gift under way, whose coins must not be lost or doubled.
local function drop(bot)
	bot:send("give", { to = newest_player, coins = 1 })
	bot:disconnect()
end

-- Each of these spends about that long with a bot that has logged in, and leaves it without a connection.
local VISITS = {
	function(bot, seconds)
		join(bot)
		fly(bot, seconds)
		bot:call "sys.logout"
		did "logouts"
	end,
	function(bot, seconds)
		join(bot)
		fly(bot, seconds / 2)
		local dropped_at = now()
		drop(bot)
		bot:sleep(math.random() * GRACE / 4)
		assert(bot:resume() or now() - dropped_at > GRACE, "a login was lost within the grace time")
		did "drops resumed"
		fly(bot, seconds / 2)
		drop(bot)
	end,
	function(bot, seconds)
		join(bot)
		fly(bot, seconds)
		drop(bot)
		-- The next login comes just before the end of the grace time, or just after.
		bot:sleep(GRACE * (0.9 + math.random() * 0.2))
		did "drops abandoned"
	end,
	function(bot, seconds)
		duel(bot)
		fly(bot, seconds)
		bot:call "sys.logout"
		did "logouts"
	end,
}

-- Keeps one login, one connection and one room for the whole run, and checks each frame against its mirror.
local function reside(bot, ends)
	local is_paid = false
	bot:on("paid", function()
		is_paid = true
		did "rewards"
	end)
	bot:mirror()
	log_in(bot, {}, true)
	join(bot)
	repeat fly(bot, VISIT) until now() > ends and is_paid
end

return function(bot)
	local ends, account = now() + SECONDS, {}
	if bot.number % 10 == 0 then return reside(bot, ends) end
	bot:on("paid", function() did "rewards" end)
	for visit = bot.number, math.maxinteger do
		log_in(bot, account, not account.token or math.random(account.name and 2 or 6) == 1)
		-- Hashing a password is dear, so few have one.
		if not account.name and math.random(100) == 1 then
			account.name = "bot " .. bot.id
			bot:call("sys.link", { name = account.name, password = "soak" })
		end
		give(bot)
		VISITS[visit % #VISITS + 1](bot, VISIT * (0.2 + 0.8 * math.random()))
		if now() > ends then return end
		bot:connect()
	end
end
