#pragma once

#include <lua.hpp>
#include <string>
#include <string_view>

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::wire {

/// Encodes the Lua value at `index`, or throws a `ValueError`. It never raises a Lua error, so objects with destructors
/// may be live around it.
std::string value_at(lua_State* L, int index);

/// Leaves fields out of a value, as if its tables did not have them. Its functions never raise.
class FieldFilter {
public:
    virtual ~FieldFilter() = default;

    /// Called for a table nested in `depth` others. Both are absolute indexes, and `fields` is the
    /// table itself or what its `__pairs` returned. There are two free slots on the stack.
    virtual void enter(int table, int fields, int depth) = 0;
    /// Asked for each field of the table that was last entered at that depth.
    virtual bool omits(std::string_view name, int depth) = 0;
};

/// As `value_at`. A field that is left out may hold anything.
std::string filtered_value_at(lua_State* L, int index, FieldFilter& filter);

/// Appends a part of a player's state that lies within `depth` tables. It reads tables raw, as a journal sees them.
void append_state(lua_State* L, int index, int depth, std::string& out);
void append_key(lua_State* L, int index, std::string& out);
/// Whether such a table is marked as an array. Throws if its metatable keeps its contents from a journal.
bool is_marked_in_state(lua_State* L, int table);

/// Whether `mark_plain_table` has marked it. It needs two free slots.
bool is_marked(lua_State* L, int table);

/// Pushes the value in `bytes`. It throws on damage, and can raise.
void push_value(lua_State* L, std::string_view bytes);

/// Marks the table as an array, even while it is empty. Throws if it has a metatable of its own.
void mark_plain_table(lua_State* L, int table);

/// Adds the module `skyloom.internal.wire.values`.
void add_value_module(lua::Runtime& runtime);

}  // namespace skyloom::wire
