#pragma once

#include <lua.hpp>

namespace skyloom::lua {

/// Pushes the tree of prototypes of the Lua function at `index`, as services/reload/bytecode.lua describes it. It can
/// raise.
void push_prototypes(lua_State* L, int index);

}  // namespace skyloom::lua
