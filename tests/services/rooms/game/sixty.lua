return require "probe" { tick_rate = 60, on_tick = function() end }
