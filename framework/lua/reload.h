// The native parts of reloading. The rest is Lua, in lualib/skyloom/internal/reload/.
#pragma once

#include <lua.hpp>
#include <span>

namespace skyloom::lua {

/// The module "skyloom.internal.code": files, and their versions in the code cache.
std::span<const luaL_Reg> code_functions();

/// The module "skyloom.internal.heap": a walk over all that a Lua value leads to.
std::span<const luaL_Reg> heap_functions();

}  // namespace skyloom::lua
