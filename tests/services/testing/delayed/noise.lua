-- A room whose every frame has 20 KB.
local noise = { tick_rate = 20 }

function noise.on_tick(room) room.state.text = ("%10d"):format(room.tick):rep(2000) end

return noise
