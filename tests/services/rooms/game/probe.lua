-- Gives a room's rules an input and a call that run a test's code, and hooks that write to the log.
local skynet = require "skynet"
local datacenter = require "skynet.datacenter"
local rooms = require "skyloom.rooms"

local function await(signal)
	while not datacenter.get(signal) do
		skynet.sleep(1)
	end
end

return function(rules)
	local function run(room, player, args)
		local code = "local room, player, args, rules, rooms, skynet, await = ... " .. args.code
		return assert(load(code, "=test"))(room, player, args, rules, rooms, skynet, await)
	end
	local function note(room, ...)
		room.notes = room.notes or {}
		table.insert(room.notes, table.concat({ ... }, " "))
		skynet.error("hook:", ...)
	end

	rules.tick_rate, rules.empty_seconds = rules.tick_rate or 100, rules.empty_seconds or math.huge
	rules.inputs = rules.inputs or {}
	rules.inputs.lua = run
	rules.calls = { lua = function(room, args) return run(room, nil, args) end }
	function rules.on_create(room, data)
		if data then run(room, nil, { code = data }) end
	end
	function rules.on_join(room, player, data)
		note(room, "join", player.id)
		if data then run(room, player, { code = data }) end
	end
	function rules.on_leave(room, player, reason) note(room, "leave", player.id, reason) end
	function rules.on_disconnect(room, player) note(room, "disconnect", player.id) end
	function rules.on_reconnect(room, player) note(room, "reconnect", player.id) end
	function rules.on_close(room, reason) note(room, "close", reason, room.count) end
	return rules
end
