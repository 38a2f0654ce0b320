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
std::string value_at(lua_State* L, int index);

/// Pushes the value in `bytes`. It throws on damage, and can raise.
void push_value(lua_State* L, std::string_view bytes);

/// Adds the module `skyloom.internal.values`.
void add_value_module(lua::Runtime& runtime);

}  // namespace skyloom::codec
