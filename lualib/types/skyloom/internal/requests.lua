---@meta skyloom.internal.requests
-- services/agent/desk.cpp. A ticket stands for a client's request until `reply`, `refuse` or `close` succeeds.

local requests = {}

---Takes the request off the `socket` message that is being dispatched.
---@return integer ticket
---@return integer player 0 if its connection has not logged in
function requests.take() end

---@param ticket integer
---@return string command
---@return table args
function requests.open(ticket) end

---@param ticket integer
---@param result any
function requests.reply(ticket, result) end

---@param ticket integer
---@param code string
---@param message string
function requests.refuse(ticket, code, message) end

---For a request that `logins` has answered.
---@param ticket integer
function requests.close(ticket) end

return requests
