---@meta skyloom.internal.api.observer
-- framework/lua/api/observer.cpp

local observer = {}

---The service's one observer runs in each observed handler: before it waits, calls or sends to a service or a socket,
---and after a call. It may raise, and except after a call it may wait.
---@param on_event fun(event: "wait"|"call"|"send"|"reply", failure?: string) `failure` is the callee's reason
function observer.set(on_event) end

---@param is_observed boolean for the running handler
---@return boolean was_observed
function observer.observe(is_observed) end

---@return boolean has_spawned whether the running unit has started a fork or a timer while it was observed
function observer.has_spawned() end

---Reports a wait that will not be observed.
function observer.note_wait() end

---Reports a send that a fork will make for the running handler.
function observer.note_send() end

return observer
