// Binds views, and copies out of frozen tables, to Lua. views.d.lua describes the functions.
#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/vm/internals/frozen.h"
#include "framework/lua/vm/internals/view.h"
#include "services/skynet/shared/store.h"

namespace skyloom::shared {

namespace {

void check_frozen(lua_State* L, int index) {
    luaL_argexpected(L, index <= lua_gettop(L) && lua::is_frozen(L, index), index, "shared table");
}

lua::Pushed make_view(lua_State* L) {
    check_frozen(L, 1);
    lua::push_view(L, 1);
    return {1};
}

void turn(lua_State* L) {
    check_frozen(L, 1);
    check_frozen(L, 2);
    lua::turn_view(L, 1, 2);
}

/// Replaces the value on top with its copy.
void copy_value(lua_State* L, int depth) {
    constexpr int deepest = 200;
    if (lua_type(L, -1) == LUA_TSTRING) {
        // A string of the version would keep a part of it.
        lua::push(L, lua::view(L, -1));
        lua_replace(L, -2);
    }
    if (!lua_istable(L, -1)) return;
    if (depth > deepest) throw Error("cannot copy a shared table that contains itself, or is over {} deep", deepest);
    luaL_checkstack(L, LUA_MINSTACK, nullptr);
    const int source = lua_gettop(L);
    lua_createtable(L, static_cast<int>(lua_rawlen(L, source)), 0);
    for (lua_pushnil(L); lua_next(L, source) != 0;) {
        copy_value(L, depth + 1);
        lua_pushvalue(L, -2);
        copy_value(L, depth + 1);
        lua_insert(L, -2);
        lua_rawset(L, source + 1);
    }
    lua_replace(L, source);
}

lua::Pushed copy(lua_State* L) {
    lua_settop(L, 1);
    copy_value(L, 0);
    return {1};
}

}  // namespace

std::span<const luaL_Reg> view_functions() {
    static constexpr auto functions =
        std::to_array<luaL_Reg>({{"new", lua::bind<make_view>}, {"turn", lua::bind<turn>}, {"copy", lua::bind<copy>}});
    return functions;
}

}  // namespace skyloom::shared
