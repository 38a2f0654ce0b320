#pragma once

#include <lua.hpp>
#include <span>

namespace skyloom::net {

// The native modules under `skynet.socket` and its kin. Their context is the node's `Sockets`.
std::span<const luaL_Reg> socket_functions();
std::span<const luaL_Reg> socket_buffer_functions();
std::span<const luaL_Reg> stream_functions();
std::span<const luaL_Reg> websocket_functions();
std::span<const luaL_Reg> netpack_functions();

}  // namespace skyloom::net
