#pragma once

#include <lua.hpp>
#include <span>

namespace skyloom::lua {

/// The module "skyloom.internal.reload.heap": a walk over all that a Lua value leads to.
std::span<const luaL_Reg> heap_functions();

}  // namespace skyloom::lua
