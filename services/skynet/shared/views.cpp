// The views of one name's tables in one service. They are made as they are read, and turned to each new version at the
// cost of those that are in use. views.d.lua describes the functions.
#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/vm/internals/frozen.h"
#include "services/skynet/shared/store.h"

namespace skyloom::shared {

namespace {

/// The views that are in use, each under the address of what it shows or, if that is taken, under its own.
constexpr int views = lua_upvalueindex(1);
constexpr int metatable = lua_upvalueindex(2);

void push_closure(lua_State* L, lua_CFunction function, int from_views, int from_metatable) {
    lua_pushvalue(L, from_views);
    lua_pushvalue(L, from_metatable);
    lua_pushcclosure(L, function, 2);
}

/// A string that the service keeps would keep all the text of its version, so it gets a copy of the one on top.
void own_string(lua_State* L) {
    lua::push(L, lua::view(L, -1));
    lua_replace(L, -2);
}

/// Replaces the value on top, which is from a frozen table, with what a view gives for it.
void present(lua_State* L, int type) {
    constexpr std::size_t cheap_to_copy = 256;
    if (type == LUA_TSTRING && lua_rawlen(L, -1) <= cheap_to_copy) own_string(L);
    if (type != LUA_TTABLE) return;
    const void* address = lua_topointer(L, -1);
    if (lua_rawgetp(L, views, address) != LUA_TNIL) return lua_replace(L, -2);
    lua_newtable(L);
    lua_replace(L, -2);
    lua_pushvalue(L, metatable);
    lua_setmetatable(L, -2);
    lua_insert(L, -2);
    lua::show(L, -2);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, views, address);
}

int read_field(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    present(L, lua_rawget(L, 1));
    return 1;
}

int read_length(lua_State* L) { return lua::push(L, lua_rawlen(L, 1)); }

/// The keys are those of the version that the loop began with, in the third upvalue. The values are the latest.
int read_next(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    for (lua_settop(L, 2); lua_next(L, lua_upvalueindex(3)) != 0; lua_pop(L, 1)) {
        lua_copy(L, 2, 3);
        if (const int type = lua_rawget(L, 1); type != LUA_TNIL) {
            present(L, type);
            lua_pushvalue(L, 2);
            present(L, lua_type(L, 2));
            lua_insert(L, -2);
            return 2;
        }
    }
    return 0;
}

int read_pairs(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_pushvalue(L, views);
    lua_pushvalue(L, metatable);
    lua::push_shown(L, 1);
    lua_pushcclosure(L, read_next, 3);
    lua_pushvalue(L, 1);
    return 2;
}

int turn_to(lua_State* L) {
    enum { root = 1, in_use, view, shown, newer };
    luaL_argexpected(L, lua_istable(L, root) && lua::is_frozen(L, root), root, "frozen table");
    lua_settop(L, root);
    lua_newtable(L);
    lua_Integer count = 0;
    for (lua_pushnil(L); lua_next(L, views) != 0;) lua_rawseti(L, in_use, ++count);
    for (; count > 0; --count, lua_settop(L, in_use)) {
        lua_rawgeti(L, in_use, count);
        lua::push_shown(L, view);
        lua::push_counterpart(L, shown, root);
        if (lua_isnil(L, newer) || lua_rawequal(L, shown, newer) != 0) continue;
        const bool is_taken = lua_rawgetp(L, views, lua_topointer(L, newer)) != LUA_TNIL;
        const void* address = lua_topointer(L, is_taken ? view : newer);
        const bool was_alias = lua_rawgetp(L, views, lua_topointer(L, view)) != LUA_TNIL;
        lua_settop(L, newer);
        if (!(is_taken && was_alias)) {
            lua_pushvalue(L, view);
            lua_rawsetp(L, views, address);
            lua_pushnil(L);
            lua_rawsetp(L, views, lua_topointer(L, was_alias ? view : shown));
        }
        lua::show(L, view);
    }
    lua_settop(L, root);
    present(L, LUA_TTABLE);
    return 1;
}

int make_views(lua_State* L) {
    enum { new_views = 1, new_metatable };
    lua_settop(L, 0);
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua::set_field(L, "__mode", std::string_view("v"));
    lua_setmetatable(L, new_views);
    lua_createtable(L, 0, 4);
    for (const auto& [event, function] :
         {luaL_Reg{"__index", read_field}, {"__len", read_length}, {"__pairs", read_pairs}}) {
        push_closure(L, function, new_views, new_metatable);
        lua_setfield(L, new_metatable, event);
    }
    // What `getmetatable` gives, so that a copy which takes over the metatable is an ordinary table.
    lua_newtable(L);
    lua_setfield(L, new_metatable, "__metatable");
    push_closure(L, turn_to, new_views, new_metatable);
    return 1;
}

/// Replaces the value on top with its copy.
void copy_value(lua_State* L, int depth) {
    constexpr int deepest = 200;
    if (lua_type(L, -1) == LUA_TSTRING) own_string(L);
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
    static constexpr auto functions = std::to_array<luaL_Reg>({{"new", make_views}, {"copy", lua::bind<copy>}});
    return functions;
}

}  // namespace skyloom::shared
