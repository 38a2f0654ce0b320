return { capacity = 4, inputs = { wave = function() return "waved" end } }
