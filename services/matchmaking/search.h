#pragma once

#include <lua.hpp>
#include <span>

namespace skyloom::matchmaking {

/// The module `skyloom.internal.matchmaking.search`: finds the matches among the tickets of one mode.
std::span<const luaL_Reg> lua_functions();

}  // namespace skyloom::matchmaking
