// Lua's `math` and `os`, mended where they take a process to hold one Lua state.
#pragma once

#include <lua.hpp>

namespace skyloom::lua {

/// Seeded from the system, as is `randomseed()`. Lua takes the second and the state's address, which states share.
int open_math(lua_State* L);

/// Its `exit` shuts the node down in order, and ends the handler that called it.
int open_os(lua_State* L);

}  // namespace skyloom::lua
