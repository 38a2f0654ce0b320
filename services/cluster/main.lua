-- The service skyloom.cluster, the keeper: it holds this node's lease, knows the other nodes, and starts singletons.
-- Messages between services do not come here; the bus carries them.
local skynet = require "skynet"
local bus = require "skyloom.internal.bus"
local identity = require "skyloom.internal.cluster.identity"
local node = require "skyloom.internal.node"
local service = require "skyloom.service"
local services = require "skyloom.internal.services"
local timer = require "skyloom.timer"
local connection = require "connection"
local jetstream = require "jetstream"
local lost_notices = require "lost_notices"
local members = require "members"
local membership = require "membership"
local reloads = require "reloads"
local servers = require "servers"
local settings = require "settings"
local singletons = require "singletons"
local strangers = require "strangers"

local OUR_SINGLETONS = { "skyloom.leaderboards", "skyloom.matchmaking" }
local REVIEW_SECONDS = math.min(settings.lease, 4)

local command = { nodes = members.answer_list, singleton = singletons.ask, greet = members.hear }
command.begin_reload, command.await_reload = reloads.begin, reloads.await
command.disconnected, command.complaint = connection.take_disconnection, connection.take_complaint
command.lost_notice = lost_notices.report

---@param subject string
---@param bytes? string
function command.heard(subject, bytes)
	if subject ~= membership.BEATS then return connection.take_answer(subject, bytes) end
	members.hear((skynet.unpack(bytes --[[@as string]])))
end

function command.drain()
	members.own.draining = true
	membership.announce()
	membership.greet()
end

local function open_bus()
	members.bus = bus.open(skynet.packstring(
		math.ceil(settings.timeout * 1000), settings.unsent_bytes, settings.secure, identity.name,
		settings.user or "", settings.password or "", settings.token or "",
		settings.credentials or "", settings.authority or "", settings.certificate or "", settings.key or "",
		members.own.subject, membership.BEATS, connection.inbox .. "*"
	))
end

local function check()
	membership.check()
	members.expire_silent()
	strangers.expire_silent()
	singletons.check()
end

service.start {
	commands = command,
	on_start = function()
		servers.open()
		open_bus()
		skynet.setenv("skyloom.node", identity.name)
		for _, names in ipairs { OUR_SINGLETONS, identity.names_in "singletons" } do
			for _, name in ipairs(names) do singletons.declare(name) end
		end
		services.add_name("skyloom.cluster", skynet.self())
		services.add_name("skyloom.bus", members.bus)
		skynet.send(members.bus, "lua", "courier", skynet.newservice "skyloom.courier")
		skynet.uniqueservice "skyloom.rooms"
		membership.begin()
		node.on_shutdown("storage", membership.leave)
		timer.every(membership.pause, check)
		timer.every(REVIEW_SECONDS, function()
			if membership.is_cut_off() then lost_notices.recheck() end
			lost_notices.check()
		end)
		timer.every(REVIEW_SECONDS, function() pcall(jetstream.replicate_if_short) end) -- the renewal logs an outage
	end,
}
