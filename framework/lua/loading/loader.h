#pragma once

#include <lua.hpp>

namespace skyloom::lua {

/// Fills a new state with the libraries, finds the service's file, and runs the `preload` file and then that one.
/// Its argument is a payload: the service's name and arguments.
int run_service_file(lua_State* L);

}  // namespace skyloom::lua
