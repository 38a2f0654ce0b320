#pragma once

#include <lua.hpp>
#include <span>

#include "framework/lua/runtime.h"

namespace skyloom::net {

class Network;

/// Gives Lua services the native modules under `skynet.socket` and its kin. Throws on a bad setting.
void add_lua_modules(lua::Runtime& runtime, Network& network);

// Internal: the functions of each. Their context is the node's `Sockets`.
std::span<const luaL_Reg> socket_functions();
std::span<const luaL_Reg> socket_buffer_functions();
std::span<const luaL_Reg> stream_functions();
std::span<const luaL_Reg> websocket_functions();
std::span<const luaL_Reg> netpack_functions();

}  // namespace skyloom::net
