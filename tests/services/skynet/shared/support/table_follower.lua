-- Holds an inner table of the shared data and of the datasheet "follow". A call returns the first item of each.
local datasheet = require "skynet.datasheet"
local sharedata = require "skynet.sharedata"
local skynet = require "skynet"

skynet.start(function()
	local data, sheet = sharedata.query("follow").inner, datasheet.query("follow").inner
	skynet.dispatch("lua", function() skynet.retpack { data[1], sheet[1] } end)
end)
