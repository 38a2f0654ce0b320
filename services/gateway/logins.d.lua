---@meta skyloom.internal.gateway.logins
-- services/gateway/gateway.cpp. Any service may push, and call `agent_of` and `address_of`; the rest are the gateway's.
--!reload run reserved_prefix

local logins = {}

---@param player integer
---@param name string
---@param data any
---@return boolean logged_in
function logins.push(player, name, data) end

---@param name string
---@param data any
---@param may_be_reserved? boolean allows a name that starts with "sys."
---@return string body for `send_push`, on any node
function logins.encode_push(name, data, may_be_reserved) end

---@param player integer
---@param body string
---@return boolean logged_in
function logins.send_push(player, body) end

---@param command string
---@return string? prefix with which it starts, if such commands never reach an agent
function logins.reserved_prefix(command) end

---@param player integer
---@return integer? agent nil if the player is not logged in
function logins.agent_of(player) end

---@param player integer
---@return string? address nil if the player has no connection
function logins.address_of(player) end

---@param request integer
---@return string address the client's
---@return string subscriber the name under which limits count it
function logins.origin(request) end

---@param request integer
---@return boolean open whether the request's connection is
function logins.is_connected(request) end

---@param request integer
---@return boolean current whether the request came through the login that its player has now
function logins.is_current(request) end

---Makes a login on the request's connection, and replies with `result`.
---@param request integer
---@param player integer
---@param agent integer
---@param session string
---@param result table
---@return boolean kicked whether the player had a login
function logins.admit(request, player, agent, session, result) end

---Replies with `result`, makes no login, and closes the connection behind a `sys.kicked`.
---@param request integer
---@param result table
function logins.admit_and_kick(request, result) end

---Moves a login to the request's connection, replies with `result`, and sends the pushes after `seq`.
---@param request integer
---@param player integer
---@param session string
---@param seq integer
---@param result table
---@return "resumed"|"lost"|"overtaken" outcome unless it is the first, nothing has been sent
function logins.resume(request, player, session, seq, result) end

---Unlists the request's login, which ends when the request is answered.
---@param request integer
---@return boolean listed false if it had ended or been replaced
function logins.log_out(request) end

---@param player integer
---@param notice? table the data of a `sys.kicked` that goes first
function logins.evict(player, notice) end

---@param player integer
---@return number? seconds since its login lost its connection; nil if it has one, or there is no login
function logins.absence(player) end

return logins
