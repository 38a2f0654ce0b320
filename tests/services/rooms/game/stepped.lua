local rules = { tick_rate = 20, tick_input = "step", inputs = {}, arguments = { step = { n = "integer" } } }

function rules.inputs.step(room, player, args, dt)
	room.ran = room.ran or {}
	table.insert(room.ran, { n = args.n, tick = room.tick, dt = dt })
	if room.on_step then room.on_step(player, args.n) end
end

return require "probe"(rules)
