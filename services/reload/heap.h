#pragma once

#include <lua.hpp>
#include <span>

namespace skyloom::reload {

/// The module "skyloom.internal.reload.heap": see heap.d.lua.
std::span<const luaL_Reg> heap_functions();

}  // namespace skyloom::reload
