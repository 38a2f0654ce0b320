#pragma once

#include <lua.hpp>
#include <string>
#include <string_view>

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::codec {

/// The bytes of the Lua value at `index`. It throws, a `ValueError` for a value that has no such form, and never
/// raises, so objects with destructors may be live around it.
std::string value_at(lua_State* L, int index, std::size_t expected_size = 0);

/// Pushes the value in `bytes`. It throws on damage, and can raise.
void push_value(lua_State* L, std::string_view bytes);

/// Has the table count as an array even while it is empty. It throws if the table has a metatable of its own.
void mark_plain_table(lua_State* L, int table);

/// Adds the module `skyloom.internal.values`.
void add_value_module(lua::Runtime& runtime);

}  // namespace skyloom::codec
