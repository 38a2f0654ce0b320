return require "probe" { capacity = 3, private = { "secret" } }
