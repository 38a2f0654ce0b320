---@meta skyloom.internal.api.services

---@class skyloom.internal.ServiceFigures
---@field label string
---@field mailbox integer
---@field messages integer
---@field cpu number seconds
---@field turn number seconds of the turn that is running, which `cpu` does not have yet
---@field memory integer bytes of Lua memory

local services = {}

---@param service skynet.Address
---@return integer? address if the service is alive
function services.resolve(service) end

---@param kind string
---@param arguments? string
---@return integer address
function services.launch(kind, arguments) end

---@param kind string
---@param arguments string
---@param logs_messages? boolean
---@return integer address
function services.launch_and_wait(kind, arguments, logs_messages) end

---@param service skynet.Address
---@return boolean found
function services.kill(service) end

---@param name string
---@param address integer
---@return boolean added
function services.add_name(name, address) end

---@param address integer
function services.set_exit_monitor(address) end

---@param address integer
---@param on boolean
---@return boolean found
function services.log_messages(address, on) end

---Calls a C service's signal function. For any other service, 1 logs its memory, and the rest make its handler raise.
---@param address integer
---@param number integer
function services.signal(address, number) end

---@return table<integer, skyloom.internal.ServiceFigures>
function services.list() end

---Counts ended services too. A kind is a Lua service's file or a C++ service's name, or "(other)" past the 200th.
---@return table<string, { cpu: number, messages: integer }>
function services.work_by_kind() end

---@return string label such as "snlua bank north"
function services.own_label() end

---Once this service has started, a handler that computes for 5 s is interrupted, unless `handler_timeout` is set.
function services.limit_handlers() end

---Call it as each of several handlers begins within one message, so that their times do not add up to an interrupt.
function services.restart_handler_clock() end

---@param status? integer
function services.shut_down(status) end

---@param stage integer
function services.stop_at(stage) end

---@return string
function services.config_folder() end

return services
