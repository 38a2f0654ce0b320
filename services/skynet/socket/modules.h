#pragma once

#include "framework/lua/binding/userdata.h"
#include "services/skynet/socket/sockets.h"
#include "services/skynet/socket/stream_reader.h"

namespace skyloom::net {

using Context = lua::Context<Sockets>;
using Reader = lua::Userdata<StreamReader>;

/// Pushes a read's bytes; or nil if the caller must `await` and try again; or false once the stream has ended.
inline lua::Pushed push_result(lua_State* L, const StreamReader::Result& result) {
    return {result.ended ? lua::push(L, false) : lua::push(L, result.bytes)};
}

std::span<const luaL_Reg> socket_functions();
std::span<const luaL_Reg> socket_buffer_functions();
std::span<const luaL_Reg> stream_functions();
std::span<const luaL_Reg> websocket_functions();
std::span<const luaL_Reg> netpack_functions();

}  // namespace skyloom::net
