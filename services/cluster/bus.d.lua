---@meta skyloom.internal.cluster.bus
-- services/cluster/cluster.cpp. Only `open` and `check_service` work on a node that is in no cluster.
--
-- The bus's service takes these "lua" commands. Member 0 is this node.
--   "join", member             This node is that member from now on, or none. All others are forgotten.
--   "add", member, node, subject
--   "remove", member
--   "route", route, member...
--   "launch", member, line     Starts a Lua service, and answers as `skynet.newservice` does. It is killed when that
--                              member's lease ends.
--   "is_bound"                 Whether the caller was started in that way.
--   "relay", address           It gets the clients' requests to rooms on other nodes.
--   "player", player, epoch    From `hold` and `release`.

local bus = {}

---Starts the bus, for the cluster service.
---@param options string packed: a call's time-out in milliseconds; the bytes that may wait for a node; whether to
---insist on TLS; the node's name; a user, a password and a token, with JSON's escapes; the files of credentials, an
---authority, a certificate and its key; the subject of this node's packets; the caller's own subjects
---@return integer address
function bus.open(options) end

---Reconnects one of the two connections, and waits for that.
---@param for_packets boolean false for the control connection
---@param label string comes back in the "disconnected" message
---@param server string a host and a port
---@param tls_name? string what its certificate must name, if not that host
---@return string? failure
function bus.connect(for_packets, label, server, tls_name) end

---Publishes on the control connection.
---@param subject string
---@param bytes string
---@param reply_to? string
---@param expected_revision? string
---@param id? string JetStream stores only one message for each id
function bus.publish(subject, bytes, reply_to, expected_revision, id) end

---Raises if no Lua service has that name.
---@param name string
function bus.check_service(name) end

---@param member integer
---@param ends_at integer as `skynet.hpc` counts
---@return boolean is_held always false once that member's lease has run out
function bus.extend_lease(member, ends_at) end

---@return boolean
function bus.has_lease() end

---@param route string
---@param name string
---@param delivery integer see `Delivery` in services/cluster/proxies.h
---@return integer address
function bus.proxy(route, name, delivery) end

---@param address integer
---@return boolean
function bus.is_proxy(address) end

---The service behind the source of a request that the bus has carried.
---@param proxy integer
---@return integer? member nil if the address is none of that kind
---@return integer address on that member's node
function bus.origin(proxy) end

---Tells the cluster that the caller has loaded a player.
---@param player integer
---@param epoch integer
---@return boolean holds false if another node has loaded it since
function bus.hold(player, epoch) end

---@param player integer
function bus.release(player) end

---@param agent integer
function bus.release_all(agent) end

---@param player integer
---@return integer? agent the one on this node that has loaded it
function bus.agent_of(player) end

---@param player integer
---@return string? node another node that has loaded it
function bus.node_of(player) end

return bus
