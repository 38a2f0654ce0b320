// The native parts of the `skynet` module, by topic, and the internal modules that its Lua parts use.
#pragma once

#include <lua.hpp>
#include <span>

namespace skyloom::lua::api {

using Functions = std::span<const luaL_Reg>;

int open_skynet(lua_State* L);
int open_coroutine(lua_State* L);

Functions packing();
Functions protocols();
Functions requests();
Functions replies();
Functions scheduling();
Functions lifecycle();
Functions node();

Functions task_internals();
Functions service_internals();
Functions message_internals();
Functions coroutine_internals();
Functions code_cache();
Functions code();
Functions logger();
Functions refusals();
Functions config();
Functions node_state();
Functions journal();
Functions observer();

/// It can raise.
void install_protocols(lua_State* L);

/// `skynet.pack` and `skynet.unpack`. A protocol that uses these is recognized, and skips the call through Lua.
int pack_values(lua_State* L);
int unpack_values(lua_State* L);

/// `skynet.timeout`.
int timeout(lua_State* L);

/// `skynet.dispatch_message`.
int dispatch_message(lua_State* L);

}  // namespace skyloom::lua::api
