#pragma once

#include <lua.hpp>

namespace skyloom::lua {

/// Makes `require`, `loadfile` and `dofile` use the node's library and code cache, and lets a module that is required
/// in a coroutine suspend. It can raise.
void install_module_loading(lua_State* L);

/// Lua's `package`, with this service's paths.
int open_package(lua_State* L);

/// Pushes a module that does not suspend while it loads. It can raise.
void push_required(lua_State* L, const char* name);

}  // namespace skyloom::lua
