// The native halves of `skynet.db.mysql` and `skynet.db.redis`. Each is there only if its CMake option is on.
#pragma once

#include <lua.hpp>
#include <span>

namespace skyloom::drivers {

std::span<const luaL_Reg> mysql_functions();
std::span<const luaL_Reg> redis_functions();

}  // namespace skyloom::drivers
