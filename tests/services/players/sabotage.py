"""Lua for an agent's file. Each piece takes one safeguard of a transaction out, by patching an internal module."""

MODULES = """
local skynet = require "skynet"
local Record = require "skyloom.internal.players.record"
local Transaction = require "skyloom.internal.players.transaction"
local Unit = require "skyloom.internal.players.unit"
local effects = require "skyloom.internal.players.effects"
local gate = require "skyloom.internal.players.gate"
local storage = require "skyloom.internal.db.storage"
local function wrap(module, name, wrapper)
    local original = assert(module[name], name)
    module[name] = function(...) return wrapper(original, ...) end
end
"""

PATCHES = {
    "writes_are_not_undone": 'wrap(require "skyloom.internal.vm.journal", "undo", function() end)',
    "letters_are_not_undone": """
        wrap(effects, "undo", function(undo, slot, savepoint)
            local posts = slot.posts
            undo(slot, savepoint)
            slot.posts = posts
        end)""",
    "a_savepoint_keeps_its_rows": 'wrap(Transaction, "end_savepoint", function(finish, self) finish(self, true) end)',
    "a_call_is_no_commit_point": 'wrap(Unit, "after_call", function(after, self) after(self, false) end)',
    "the_gate_holds_no_reply": """
        wrap(gate, "pass", function(pass, slot, output, revision)
            return pass(slot, output, output.request and not slot.held and 0 or revision)
        end)""",
    "the_gate_holds_no_push": """
        wrap(gate, "pass", function(pass, slot, output, revision)
            return pass(slot, output, output.request and revision or 0)
        end)""",
    "every_command_is_written_behind": """
        wrap(effects, "release", function(release, slot, outputs) release(slot, outputs, "behind") end)""",
    "rows_are_committed_apart_from_the_state": """
        wrap(Transaction, "run", function(run, self, operation, ...)
            if operation ~= "execute" or self.id or self.unit.savepoint then return run(self, operation, ...) end
            local results = table.pack(storage.call(operation, ...))
            if results[1] then self:send("execute", "DELETE FROM skyloom_values WHERE 1 = 0") end
            return table.unpack(results, 1, results.n)
        end)""",
    "letters_are_stored_ahead_of_the_state": """
        local posted = 0
        wrap(effects, "post", function(post, slot, letter)
            if not letter[1] then return post(slot, letter) end
            posted = posted + 1
            local gift = require("skyloom.internal.wire.values").decode(letter[3])
            local key = ("%d %d %d"):format(skynet.self(), skynet.hpc(), posted)
            skynet.fork(pcall, require("skyloom.mail").post, letter[1], letter[2], gift, key)
        end)""",
    "letters_are_not_consumed_with_the_state": """
        wrap(Record, "add", function(add, self, changes, is_whole, posts) add(self, changes, is_whole, posts) end)""",
    "keys_are_not_locked": """
        wrap(Transaction, "read", function(read, self, operation, ...)
            if self.id or operation ~= "get" then return read(self, operation, ...) end
            return storage.call(operation, ...)
        end)""",
    "a_key_is_not_checked_after_a_wait": 'wrap(Transaction, "check_reads", function() return true end)',
    "changes_are_dropped": """
        local commits = 0
        wrap(Record, "add", function(add, self, changes, is_whole, ...)
            commits = commits + 1
            add(self, (is_whole or commits % 10 > 0) and changes or "", is_whole, ...)
        end)""",
}


def sabotage(name):
    return f"do {MODULES} {PATCHES[name]} end\n"
