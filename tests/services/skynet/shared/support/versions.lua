-- Publishes versions of a megabyte or two, each with strings of its own, to the readers that a line on the port names.
local sharedata = require "skynet.sharedata"
local sharetable = require "skynet.sharetable"
local skynet = require "skynet"
local socket = require "skynet.socket"

local role = ...
local edition = 0

local function publish()
	local rows = {}
	edition = edition + 1
	for id = 1, 4000 do rows[("player_%d_%d"):format(edition, id)] = { note = ("%d %d "):format(edition, id):rep(20) } end
	sharetable.loadtable("ranks", { rows = rows, title = "edition " .. edition })
	sharedata.update("ranks", { rows = rows, title = "edition " .. edition })
end

local titles, held = {}, nil
local readers = {}

function readers.updates()
	held = held or sharetable.query("ranks").rows
	sharetable.update "ranks"
end

function readers.queries() held = sharetable.query "ranks" end

function readers.follows()
	held = held or sharedata.query "ranks"
	titles[#titles + 1] = held.title
end

-- Each of these reads once, and then never runs again.
function readers.idles() skynet.newservice(SERVICE_NAME, "queries_once") end

skynet.start(function()
	if role == "queries_once" then return assert(sharetable.query "ranks") end
	if role then return skynet.dispatch("lua", function() skynet.retpack(readers[role]()) end) end
	socket.start(socket.listen("127.0.0.1", tonumber(skynet.getenv "port")), function(id)
		socket.start(id)
		local reader = skynet.newservice(SERVICE_NAME, socket.readline(id))
		for _ = 1, 150 do
			publish()
			skynet.call(reader, "lua")
		end
		skynet.error "published"
	end)
end)
