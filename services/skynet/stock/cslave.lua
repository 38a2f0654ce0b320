local skynet = require "skynet"

skynet.start(require "skyloom.internal.skynet.lone_harbor")
