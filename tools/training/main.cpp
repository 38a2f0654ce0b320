// Runs a game on Lua as a node would, to give the compiler a profile: states that share one chunk, handlers resumed
// from C, and messages that are copied through the C API.
#include <cstdio>
#include <string>

#include "framework/lua/vm/internals/functions.h"
#include "framework/lua/vm/internals/holds.h"
#include "framework/lua/vm/internals/name_pool.h"

namespace {

using skyloom::lua::RegionPtr;

void push_copy(lua_State* L, int index) {
    std::size_t size = 0;
    switch (lua_type(L, index)) {
        case LUA_TBOOLEAN: return lua_pushboolean(L, lua_toboolean(L, index));
        case LUA_TNUMBER:
            if (lua_isinteger(L, index) != 0) return lua_pushinteger(L, lua_tointeger(L, index));
            return lua_pushnumber(L, lua_tonumber(L, index));
        case LUA_TSTRING: {
            const char* bytes = lua_tolstring(L, index, &size);
            lua_pushlstring(L, bytes, size);
            return;
        }
        case LUA_TTABLE: break;
        default: return lua_pushnil(L);
    }
    luaL_checkstack(L, LUA_MINSTACK, nullptr);
    if (luaL_getmetafield(L, index, "__pairs") != LUA_TNIL) lua_pop(L, 1);
    const auto length = static_cast<int>(lua_rawlen(L, index));
    lua_createtable(L, length, 0);
    const int copy = lua_gettop(L);
    for (int item = 1; item <= length; ++item, lua_settop(L, copy)) {
        lua_rawgeti(L, index, item);
        push_copy(L, copy + 1);
        lua_rawseti(L, copy, item);
    }
    for (lua_pushnil(L); lua_next(L, index) != 0; lua_pop(L, 1)) {
        if (lua_isinteger(L, copy + 1) != 0 && lua_tointeger(L, copy + 1) <= length) continue;
        push_copy(L, copy + 1);
        push_copy(L, copy + 2);
        lua_rawset(L, copy);
    }
}

int return_reply(lua_State* L, int /*status*/, lua_KContext /*context*/) { return lua_gettop(L) - 1; }

int send(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    push_copy(L, 1);
    return lua_yieldk(L, 1, 0, return_reply);
}

/// Its arguments are the code and the number of days to play. Each message that the game sends is its own reply.
int play(lua_State* L) {
    luaL_openlibs(L);
    lua_State* handler = lua_newthread(L);
    skyloom::lua::push_chunk(handler, *static_cast<const RegionPtr*>(lua_touserdata(L, 1)));
    lua_pushcfunction(handler, send);
    lua_pushinteger(handler, lua_tointeger(L, 2));
    int status = LUA_YIELD;
    for (int values = 2; status == LUA_YIELD;) status = lua_resume(handler, L, values, &values);
    return status == LUA_OK ? 0 : luaL_error(L, "%s", lua_tostring(handler, -1));
}

bool run_service(const char* path, RegionPtr& code, int days, bool is_generational) {
    skyloom::lua::Holds holds;
    lua_State* L = luaL_newstate();
    holds.attach(L);
    if (is_generational) lua_gc(L, LUA_GCGEN, 0, 0);
    bool is_good = code || luaL_loadfile(L, path) == LUA_OK;
    if (is_good) {
        lua_pushstring(L, path);
        if (!code) code = std::make_shared<const skyloom::lua::Region>(L);
        lua_pushcfunction(L, play);
        lua_pushlightuserdata(L, &code);
        lua_pushinteger(L, days);
        is_good = lua_pcall(L, 2, 0, 0) == LUA_OK;
    }
    lua_gc(L, LUA_GCCOLLECT);
    if (!is_good) std::fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return is_good;
}

}  // namespace

int main(int count, char** arguments) {
    if (count != 2) return std::fputs("usage: lua_training GAME.lua\n", stderr), 2;
    skyloom::lua::add_library_names();
    RegionPtr code;
    constexpr int brief_services = 1000;
    constexpr int services_per_file = 5;
    bool is_good = run_service(arguments[1], code, 120, true) && run_service(arguments[1], code, 40, false);
    for (int service = 0; is_good && service < brief_services; ++service) {
        if (service % services_per_file == 0) code = nullptr;
        is_good = run_service(arguments[1], code, 0, true);
    }
    return is_good ? 0 : 1;
}
