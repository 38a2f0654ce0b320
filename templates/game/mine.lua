-- A service for what all players share: the ore that is left.
local gateway = require "skyloom.gateway"
local service = require "skyloom.service"
local timer = require "skyloom.timer"

local FULL = 20
local REFILL_SECONDS = 10

local ore = FULL
local command = {}

---@param amount integer
local function set_ore(amount)
	ore = amount
	gateway.broadcast("miners", "ore", { left = ore })
end

function command.left()
	return ore
end

function command.take()
	if ore == 0 then return false end
	set_ore(ore - 1)
	return true
end

service.start {
	name = ".mine",
	commands = command,
	restart = true,
	on_start = function()
		timer.every(REFILL_SECONDS, function()
			if ore < FULL then set_ore(FULL) end
		end)
	end,
}
