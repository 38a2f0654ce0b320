#pragma once

#include <lua.hpp>
#include <span>

namespace skyloom::testing {

/// The module `skyloom.internal.testing.frames`.
std::span<const luaL_Reg> frame_functions();

}  // namespace skyloom::testing
