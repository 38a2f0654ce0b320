#pragma once

#include <lua.hpp>
#include <span>

namespace skyloom::crypt {

/// The module "skyloom.internal.skynet.crypt", which `skynet.crypt` and `md5` use.
std::span<const luaL_Reg> lua_functions();

}  // namespace skyloom::crypt
