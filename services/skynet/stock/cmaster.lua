-- A game's own bootstrap starts this on the node that has the key `standalone`. A lone harbor has nobody to admit.
local skynet = require "skynet"

skynet.start(function() end)
