---@meta skyloom.internal.logins
-- services/gateway/gateway.cpp. Any service may call `push` and `agent_of`; the rest are the gateway's.

local logins = {}

---@param player integer
---@param name string
---@param data any
---@return boolean logged_in
function logins.push(player, name, data) end

---@param player integer
---@return integer? agent nil if the player is not logged in
function logins.agent_of(player) end

---Makes a login on the request's connection, and replies with `result`.
---@param ticket integer
---@param player integer
---@param agent integer
---@param session string
---@param result table
---@return boolean kicked whether the player had a login
function logins.admit(ticket, player, agent, session, result) end

---Moves a login to the request's connection, replies with `result`, and sends the pushes after `seq`.
---@param ticket integer
---@param player integer
---@param session string
---@param seq integer
---@param result table
---@return boolean resumed if not, nothing has been sent
function logins.resume(ticket, player, session, seq, result) end

---Unlists the request's login, which ends when the request is answered.
---@param ticket integer
---@return boolean listed false if it had ended or been replaced
function logins.log_out(ticket) end

---@param player integer
function logins.evict(player) end

---@param player integer
---@return integer? milliseconds since its login lost its connection; nil if it has one, or there is no login
function logins.absence(player) end

return logins
