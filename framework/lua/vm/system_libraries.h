// Lua's `math` and `os`, corrected where they assume one Lua state for each process.
#pragma once

#include <lua.hpp>

namespace skyloom::lua {

/// Seeds from the system, as does `randomseed()`. Lua's seed, the time and the state's address, repeats across states.
int open_math(lua_State* L);

/// Its `exit` shuts the node down in order, and ends the handler that called it.
int open_os(lua_State* L);

}  // namespace skyloom::lua
