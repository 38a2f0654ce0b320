---@meta skyloom.internal.vm.journal
-- framework/lua/vm/journal_module.cpp

---The writes to a set of watched tables. A write of the value that is there already makes no entry.
---@class skyloom.internal.Journal

local journal = {}

---@return skyloom.internal.Journal
function journal.new() end

---Watches the table, the tables below it, and any that are stored in them later. Shared tables are left as they are.
---A table has one journal: it raises if another has one of them.
---@param owner skyloom.internal.Journal
---@param root table
function journal.watch(owner, root) end

---@param owner skyloom.internal.Journal
---@return integer
function journal.size(owner) end

---@param owner skyloom.internal.Journal
---@param number integer from 1, the oldest
---@return table written, any key, any old a nil key stands for the metatable
function journal.entry(owner, number) end

---Undoes the latest writes, and drops their entries. The service's memory limit does not stop it.
---@param owner skyloom.internal.Journal
---@param size? integer how many entries stay: none, if left out
function journal.undo(owner, size) end

---Drops the entries, and keeps the writes.
---@param owner skyloom.internal.Journal
function journal.clear(owner) end

return journal
