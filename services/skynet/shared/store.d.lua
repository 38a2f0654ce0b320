---@meta skyloom.internal.skynet.shared.store
-- services/skynet/shared/lua_functions.cpp

local store = {}

---@param name string
---@return table? frozen the latest version
function store.open(name) end

---Replaces this service's references into earlier versions of these names with references into the latest.
---@param ... string
function store.update(...) end

---@return string[]
function store.names() end

---Shares a frozen copy of `content`. Only the names of `sharetable` keep metatables.
---@param name string
---@param replaces boolean
---@param is_given? boolean the program built the table: if its metatables cannot be shared, they are left out
---@param content? table nil frees the name
---@return integer? bytes nil if the name is taken
function store.publish(name, replaces, is_given, content) end

---Raises if `publish` would.
---@param name string
---@param is_given? boolean
---@param content table
function store.check(name, is_given, content) end

---Waits until `name` no longer holds `known`.
---@param name string
---@param known table
function store.await_change(name, known) end

return store
