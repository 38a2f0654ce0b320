#pragma once

#include <lua.hpp>
#include <span>

namespace skyloom::net::cluster {

/// The module "skyloom.internal.skynet.cluster.codec".
std::span<const luaL_Reg> lua_functions();

}  // namespace skyloom::net::cluster
