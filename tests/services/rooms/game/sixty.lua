return require "probe" { tick_rate = 60 }
