---@meta skyloom.internal.skynet.shared.store
-- services/skynet/shared/lua_functions.cpp. A table within a document has an id, and the root's is 0.

---One version of a shared table.
---@class skyloom.internal.Document

local store = {}

---@param name string
---@return skyloom.internal.Document?
function store.open(name) end

---Releases it without waiting for the collector.
---@param document skyloom.internal.Document
function store.release(document) end

---@param name string
---@param document skyloom.internal.Document
---@return boolean
function store.is_current(name, document) end

---@return string[]
function store.names() end

---@param name string
---@param replaces boolean
---@param content? table nil frees the name
---@return boolean published
function store.publish(name, replaces, content) end

---Waits until `name` no longer holds `document`.
---@param name string
---@param document skyloom.internal.Document
function store.await_change(name, document) end

---@param document skyloom.internal.Document
---@param id integer
---@return integer weight, integer length
function store.measure(document, id) end

---@param document skyloom.internal.Document
---@param id integer
---@param key any
---@return any value, integer? table_id
function store.get(document, id, key) end

---@param document skyloom.internal.Document
---@param id integer
---@param key any
---@return any
function store.next_key(document, id, key) end

---@param document skyloom.internal.Document
---@param id integer
---@param other skyloom.internal.Document
---@return integer? id of the table that the same keys lead to in `other`
function store.counterpart(document, id, other) end

---Makes real tables of a table and of all below it.
---@param document skyloom.internal.Document
---@param id integer
---@param made? table<integer, table> tables to reuse; new ones are added
---@param metatable? table
---@param target? table filled in place of a new one
---@return table
function store.copy(document, id, made, metatable, target) end

---`get` and `copy` in one step.
---@param document skyloom.internal.Document
---@param id integer
---@param made table<integer, table>
---@param metatable table
---@param key any
---@param max_weight integer of a table that is copied
---@return any value, integer? weight or, after nil, the id of a heavier table
function store.fetch(document, id, made, metatable, key, max_weight) end

return store
