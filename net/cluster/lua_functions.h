#pragma once

#include <lua.hpp>
#include <span>

namespace skyloom::net::cluster {

/// The module "skyloom.internal.cluster_codec".
std::span<const luaL_Reg> lua_functions();

}  // namespace skyloom::net::cluster
