#pragma once

#include <lua.hpp>
#include <string>
#include <string_view>

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::wire {

/// The bytes of the Lua value at `index`. It throws, a `ValueError` for a value that has no such form, and never
/// raises, so objects with destructors may be live around it.
std::string value_at(lua_State* L, int index, std::size_t expected_size = 0);

/// Leaves fields out of a value, as if its tables did not have them. Its functions never raise.
class FieldFilter {
public:
    virtual ~FieldFilter() = default;

    /// The walk has come to a table that lies within `depth` others. Both are absolute indexes, and `fields` is the
    /// table itself or what its `__pairs` gave. There are two free slots on the stack.
    virtual void enter(int table, int fields, int depth) = 0;
    /// About a field of the table that was last entered at that depth.
    virtual bool omits(std::string_view name, int depth) = 0;
};

/// As `value_at`. A field that is left out may hold anything.
std::string filtered_value_at(lua_State* L, int index, FieldFilter& filter, std::size_t expected_size = 0);

/// Pushes the value in `bytes`. It throws on damage, and can raise.
void push_value(lua_State* L, std::string_view bytes);

/// Has the table count as an array even while it is empty. It throws if the table has a metatable of its own.
void mark_plain_table(lua_State* L, int table);

/// Adds the module `skyloom.internal.wire.values`.
void add_value_module(lua::Runtime& runtime);

}  // namespace skyloom::wire
