#pragma once

#include <lua.hpp>
#include <span>

namespace skyloom::leaderboards {

/// The module `skyloom.internal.leaderboards.ranking`: players in order of score. Each operation is O(log n).
std::span<const luaL_Reg> lua_functions();

}  // namespace skyloom::leaderboards
