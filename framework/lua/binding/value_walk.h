// The steps that every walk over a Lua value shares, whatever it makes of the value.
#pragma once

#include <lua.hpp>

#include "framework/core/text/error.h"

namespace skyloom::lua {

/// Passes the number at `index` to `writer.integer` or `writer.real`.
template <typename Writer>
[[gnu::always_inline]] inline void write_number(lua_State* L, int index, Writer& writer) {
    if (lua_isinteger(L, index) != 0) {
        writer.integer(lua_tointeger(L, index));
    } else {
        writer.real(lua_tonumber(L, index));
    }
}

/// If the table on top has `__pairs`, replaces it with a plain table of those pairs, and returns true.
/// It runs the game's code, so it can raise. It needs six free slots.
inline bool expand_pairs(lua_State* L) {
    const int iterator = lua_gettop(L);
    if (luaL_getmetafield(L, iterator, "__pairs") == LUA_TNIL) return false;
    lua_insert(L, iterator);
    lua_call(L, 1, 3);
    const int key = iterator + 2;
    const int copy = key + 1;
    lua_newtable(L);
    while (true) {
        for (int index = iterator; index <= key; ++index) lua_pushvalue(L, index);
        lua_call(L, 2, 2);
        if (lua_isnil(L, -2)) break;
        lua_copy(L, -2, key);
        lua_rawset(L, copy);
    }
    lua_copy(L, copy, iterator);
    lua_settop(L, iterator);
    return true;
}

/// For a walk with `lua_next` during which a `__pairs` has run. Throws if that has taken the key at `key` out of the
/// table, since `lua_next` may then raise.
inline void check_key_remains(lua_State* L, int table, int key) {
    lua_pushvalue(L, key);
    if (lua_rawget(L, table) == LUA_TNIL) throw Error("cannot read a table that __pairs changes meanwhile");
    lua_pop(L, 1);
}

}  // namespace skyloom::lua
