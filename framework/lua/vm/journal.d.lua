---@meta skyloom.internal.vm.journal
-- framework/lua/vm/journal_module.cpp

---The writes to one field of a holder, and to the tables below it. A write of the value that is there makes no entry.
---@class skyloom.internal.Journal

local journal = {}

---A table that is stored in the field, or below it, is copied first unless the running handler has made it.
---@param holder table
---@param field string one that the holder lacks so far
---@param strays table<table, true> gets the holder as a key at the first write outside a unit
---@return skyloom.internal.Journal
function journal.new(holder, field, strays) end

---@param handler fun() runs after each message in which there was a stray write, once its forks have run
function journal.on_strays(handler) end

---Has that handler run, as a stray write does.
function journal.note_stray() end

---Makes the running handler a unit: it can write to no other journal, and it is observed (api/observer.d.lua).
---Its running time counts from now.
---@param owner skyloom.internal.Journal
---@return boolean has_begun false if the journal has entries
function journal.begin_unit(owner) end

---@param owner skyloom.internal.Journal
function journal.end_unit(owner) end

---@param owner skyloom.internal.Journal
---@param is_closed boolean whether writes raise
function journal.set_closed(owner, is_closed) end

---@param owner skyloom.internal.Journal
---@return integer
function journal.size(owner) end

---@param owner skyloom.internal.Journal
---@return integer size for `undo`
function journal.savepoint(owner) end

---Undoes the latest writes, and drops their entries. The service's memory limit does not stop it.
---@param owner skyloom.internal.Journal
---@param size? integer a savepoint; all are undone without one
function journal.undo(owner, size) end

---Drops the entries, and keeps the writes.
---@param owner skyloom.internal.Journal
---@param is_decoded? boolean all that was written comes from `values.decode`, so it needs no check
---@return boolean accepted false if there has been a write since `values.changes`
function journal.accept(owner, is_decoded) end

---Calls `work(...)`, which cannot wait, with the service's memory limit lifted.
---@param work function
---@return any ...
function journal.without_limit(work, ...) end

return journal
