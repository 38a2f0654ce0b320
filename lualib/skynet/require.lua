-- The global `require` and `skynet.init` already do what this module is for.
local skynet = require "skynet"

return { require = require, init = skynet.init }
