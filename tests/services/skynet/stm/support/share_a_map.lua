-- Edits a sharemap, and logs what a reader in another service sees.
local skynet = require "skynet"
local sharemap = require "skynet.sharemap"

local function follow()
	local reader
	skynet.dispatch("lua", function(_, _, handle)
		reader = reader or sharemap.reader("hero", handle)
		local is_new, is_writable = reader:update(), pcall(function() reader.gold = 0 end)
		skynet.retpack(("%s %s %s %s"):format(is_new, reader.gold, reader.__data.name, is_writable))
	end)
end

local function edit()
	sharemap.register "hero.sproto"
	local follower, fields, seen = skynet.newservice(SERVICE_NAME, "follow"), { gold = 1, name = "Ada" }, {}
	local writer = sharemap.writer("hero", fields)
	seen[1] = skynet.call(follower, "lua", writer:copy())
	writer.gold, writer.name = writer.gold + 1, nil
	seen[2] = skynet.call(follower, "lua")
	writer:commit()
	seen[3] = skynet.call(follower, "lua")
	skynet.error("seen:", table.concat(seen, ", "), fields.gold)
end

skynet.start(... == "follow" and follow or edit)
