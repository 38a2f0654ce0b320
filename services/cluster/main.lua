-- The service skyloom.cluster: it holds this node's lease, knows the other nodes, and starts singletons. Messages
-- between services do not pass through it; the bus carries them.
local skynet = require "skynet"
local bus = require "skyloom.internal.cluster.bus"
local identity = require "skyloom.internal.cluster.identity"
local node = require "skyloom.internal.kit.node"
local node_state = require "skyloom.internal.api.node_state"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"
local timer = require "skyloom.timer"
local connection = require "skyloom.internal.cluster.connection"
local jetstream = require "skyloom.internal.cluster.jetstream"
local lost_notices = require "skyloom.internal.cluster.lost_notices"
local members = require "skyloom.internal.cluster.members"
local membership = require "skyloom.internal.cluster.membership"
local reloads = require "skyloom.internal.cluster.reloads"
local servers = require "skyloom.internal.cluster.servers"
local settings = require "skyloom.internal.cluster.settings"
local singletons = require "skyloom.internal.cluster.singletons"
local versions = require "skyloom.internal.cluster.versions"

local REVIEW_SECONDS = math.min(settings.lease, 4)

local command = { nodes = members.answer_list, singleton = singletons.ask, greet = members.hear }
command.begin_reload, command.await_reload = reloads.begin, reloads.await
command.disconnected, command.nats_error = connection.on_disconnect, connection.on_error
command.lost_notice = lost_notices.report

---@param subject string
---@param bytes? string
function command.message(subject, bytes)
	if subject ~= membership.HEARTBEATS then return connection.on_answer(subject, bytes) end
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
		members.own.subject, membership.HEARTBEATS, connection.inbox .. "*"
	))
end

local function check()
	membership.check()
	members.expire_silent()
	versions.expire_silent()
	singletons.check()
end

service.start {
	commands = command,
	on_start = function()
		servers.open()
		open_bus()
		node_state.set_cluster_node(identity.name)
		node_state.set_plug_ins "skyloom.internal.cluster.plug_ins."
		for name in pairs(require "skyloom.internal.cluster.plug_ins.singletons"()) do singletons.declare(name) end
		services.add_name("skyloom.cluster", skynet.self())
		services.add_name("skyloom.bus", members.bus)
		skynet.send(members.bus, "lua", "relay", skynet.newservice "skyloom.relay")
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
