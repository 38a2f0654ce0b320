// All of the walk's state belongs to Lua values, so any step may raise.
#include "services/reload/heap.h"

#include <array>
#include <memory>
#include <optional>

#include "framework/lua/binding/binding.h"
#include "framework/lua/vm/internals/frozen.h"
#include "framework/lua/vm/internals/functions.h"
#include "services/reload/heap_map.h"

namespace skyloom::reload {

namespace {

/// The stack of `walk`. heap.d.lua describes the arguments and the results.
enum Slot : int { root = 1, sources, replacements, written, taken, closures, running, objects, moves, object };

constexpr const char* map_type = "skyloom.internal.HeapMap";

/// A map's userdata, which is empty once it is closed. Its user value lists the objects, each at its number plus 1.
using MapBox = std::unique_ptr<HeapMap>;

MapBox& box_at(lua_State* L, int index) { return *static_cast<MapBox*>(luaL_checkudata(L, index, map_type)); }

HeapMap& map_at(lua_State* L, int index) {
    const MapBox& box = box_at(L, index);
    luaL_argcheck(L, box != nullptr, index, "the map is closed");
    return *box;
}

std::optional<HeapMap::Number> number_at(lua_State* L, int index, const HeapMap& map) {
    return lua_type(L, index) < LUA_TTABLE ? std::nullopt : map.find(lua_topointer(L, index));
}

/// Pops the value on top into a list.
void append(lua_State* L, int list) { lua_rawseti(L, list, static_cast<lua_Integer>(lua_rawlen(L, list)) + 1); }

/// Replaces the key on top with the table that `parent` has under it, which is made if there is none.
void push_inner(lua_State* L, int parent) {
    lua_pushvalue(L, -1);
    if (lua_rawget(L, parent) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -2);
        lua_pushvalue(L, -2);
        lua_rawset(L, parent);
    }
    lua_replace(L, -2);
}

/// Whether the value on top is a key of `set`.
bool is_in(lua_State* L, Slot set) {
    lua_pushvalue(L, -1);
    const bool found = lua_rawget(L, set) != LUA_TNIL;
    lua_pop(L, 1);
    return found;
}

struct Walk {
    lua_State* L;
    HeapMap& map;
    /// Objects in this other map are neither entered nor listed.
    const HeapMap* beyond = nullptr;
    bool replaces = false;
    /// The number of the value in the slot `object`.
    HeapMap::Number holder = 0;

    /// Lists the value on top.
    HeapMap::Number reach() {
        const auto [number, is_new] = map.add(lua_topointer(L, -1));
        if (is_new) {
            lua_pushvalue(L, -1);
            lua_rawseti(L, objects, lua_Integer{number} + 1);
        }
        map.reach(number);
        return number;
    }

    /// Visits the value on top, which `object` holds. True if it was replaced, and the caller must store it.
    bool visit(bool is_field = false) {
        if (lua_type(L, -1) < LUA_TTABLE) return false;
        const bool is_replaced = replaces && is_in(L, replacements);
        if (is_replaced) {
            lua_rawget(L, replacements);
            if (lua_rawequal(L, -1, replacements) != 0) {
                lua_pop(L, 1);
                lua_pushnil(L);
            }
            if (lua_type(L, -1) < LUA_TTABLE) return true;
        }
        if (lua::is_frozen(L, -1)) return is_replaced;
        if (beyond != nullptr && beyond->find(lua_topointer(L, -1))) {
            map[holder].is_known_table = false;
        } else {
            map.add_edge(holder, reach(), is_field);
        }
        return is_replaced;
    }

    void enter_metatable() {
        if (lua_getmetatable(L, object) == 0) return;
        if (visit() && (lua_istable(L, -1) || lua_isnil(L, -1))) lua_setmetatable(L, object);
    }

    void enter_table() {
        enum { key = object + 1 };
        lua_Integer moved = 0;
        for (lua_pushnil(L); lua_next(L, object) != 0; lua_settop(L, key)) {
            if (visit(true)) {
                lua_pushvalue(L, key);
                lua_insert(L, -2);
                lua_rawset(L, object);
            }
            if (lua_type(L, key) < LUA_TTABLE) continue;
            lua_pushvalue(L, key);
            // No key may be added while the table is being traversed.
            if (!visit() || lua_isnil(L, -1)) continue;
            lua_rawseti(L, moves, ++moved);
            lua_pushvalue(L, key);
            lua_rawseti(L, moves, ++moved);
        }
        for (; moved > 0; moved -= 2) move_entry(moved);
        enter_metatable();
    }

    /// `moves` ends with the new key and the old one. If the new key has an entry already, that one is kept.
    void move_entry(lua_Integer last) {
        enum { old_key = object + 1, new_key };
        for (const lua_Integer index : {last, last - 1}) {
            lua_rawgeti(L, moves, index);
            lua_pushnil(L);
            lua_rawseti(L, moves, index);
        }
        if (!is_in(L, object)) {
            lua_pushvalue(L, old_key);
            lua_rawget(L, object);
            lua_rawset(L, object);
        }
        lua_settop(L, old_key);
        lua_pushnil(L);
        lua_rawset(L, object);
    }

    /// Lists the Lua function in `object`, if it is from one of the sources.
    void list_closure() const {
        lua_Debug info;
        lua_pushvalue(L, object);
        lua_getinfo(L, ">S", &info);
        lua_pushlstring(L, info.source, info.srclen);
        if (!is_in(L, sources)) return;
        push_inner(L, closures);
        lua_pushlightuserdata(L, lua::prototype_of(L, object));
        push_inner(L, lua_absindex(L, -2));
        lua_pushvalue(L, object);
        append(L, lua_absindex(L, -2));
    }

    void enter_function() {
        if (lua_iscfunction(L, object) == 0) list_closure();
        lua_settop(L, object);
        for (int index = 1; lua_getupvalue(L, object, index) != nullptr; ++index, lua_settop(L, object)) {
            if (visit()) lua_setupvalue(L, object, index);
        }
    }

    void enter_userdata() {
        for (int index = 1; lua_getiuservalue(L, object, index) != LUA_TNONE; ++index, lua_settop(L, object)) {
            if (visit()) lua_setiuservalue(L, object, index);
        }
        enter_metatable();
    }

    void enter_frame(lua_State* thread, lua_Debug& frame) {
        lua_getinfo(thread, "f", &frame);
        lua_xmove(thread, L, 1);
        reach();
        if (lua_iscfunction(L, -1) == 0) {
            push_inner(L, running);
            lua_pushvalue(L, object);
            append(L, lua_absindex(L, -2));
        }
        lua_settop(L, object);
        // The negative ones are a function's "...".
        for (const int step : {1, -1}) {
            for (int index = step; lua_getlocal(thread, &frame, index) != nullptr; index += step) {
                lua_xmove(thread, L, 1);
                if (visit()) {
                    lua_xmove(L, thread, 1);
                    lua_setlocal(thread, &frame, index);
                }
                lua_settop(L, object);
            }
        }
    }

    void enter_thread() {
        lua_State* thread = lua_tothread(L, object);
        if (thread == L) return;
        if (lua_checkstack(thread, 1) == 0) luaL_error(L, "no room on the stack of a coroutine");
        lua_Debug frame;
        int level = 0;
        for (; lua_getstack(thread, level, &frame) != 0; ++level) enter_frame(thread, frame);
        // One that has not started has its function and arguments, and no frame.
        for (int index = level == 0 ? lua_gettop(thread) : 0; index > 0; --index, lua_settop(L, object)) {
            lua_pushvalue(thread, index);
            lua_xmove(thread, L, 1);
            if (!visit()) continue;
            lua_xmove(L, thread, 1);
            lua_replace(thread, index);
        }
    }

    /// Calls `action` with the entry of each key of the table that the map has.
    template <typename Action>
    void each_listed(Slot table, Action action) {
        for (lua_pushnil(L); lua_next(L, table) != 0; lua_pop(L, 1)) {
            if (const auto number = number_at(L, -2, map)) action(map[*number]);
        }
    }

    /// The stack ends with `taken`.
    void run() {
        luaL_checkstack(L, 2 * LUA_MINSTACK, nullptr);
        lua_newtable(L);
        lua_newtable(L);
        lua_getiuservalue(L, taken, 1);
        lua_newtable(L);
        map.begin_walk();
        each_listed(replacements, [](HeapMap::Entry& entry) { entry.is_replaced = true; });
        each_listed(written, [](HeapMap::Entry& entry) { entry.is_known_table = false; });
        lua_pushnil(L);
        replaces = lua_next(L, replacements) != 0;
        lua_pushvalue(L, root);
        reach();
        while (const auto number = map.next()) {
            holder = *number;
            if (map.retrace(holder)) continue;
            lua_settop(L, object - 1);
            const int type = lua_rawgeti(L, objects, lua_Integer{holder} + 1);
            map.enter(holder, type == LUA_TTABLE);
            switch (type) {
                case LUA_TTABLE: enter_table(); break;
                case LUA_TFUNCTION: enter_function(); break;
                case LUA_TUSERDATA: enter_userdata(); break;
                default: enter_thread();
            }
        }
    }
};

bool map_has(lua_State* L) {
    HeapMap& map = map_at(L, 1);
    const auto number = number_at(L, 2, map);
    return number ? map[*number].is_reached : !lua_isnone(L, 2) && lua::is_frozen(L, 2);
}

bool map_is_private(lua_State* L) {
    HeapMap& map = map_at(L, 1);
    const auto number = number_at(L, 2, map);
    return number && map[*number].is_private;
}

lua::Pushed map_holders(lua_State* L) {
    HeapMap& map = map_at(L, 1);
    const auto number = number_at(L, 2, map);
    lua_getiuservalue(L, 1, 1);
    lua_newtable(L);
    if (!number) return {1};
    for (const HeapMap::Number holder : map.holders_of(*number)) {
        lua_rawgeti(L, -2, lua_Integer{holder} + 1);
        append(L, lua_absindex(L, -2));
    }
    return {1};
}

void close_map(lua_State* L) {
    box_at(L, 1).reset();
    lua_pushnil(L);
    lua_setiuservalue(L, 1, 1);
}

void push_map(lua_State* L) {
    static constexpr auto methods = std::to_array<luaL_Reg>({
        {"has", lua::bind<map_has>},
        {"is_private", lua::bind<map_is_private>},
        {"holders", lua::bind<map_holders>},
        {"close", lua::bind<close_map>},
        {"__gc", lua::bind<close_map>},
        {nullptr, nullptr},
    });
    auto* box = std::construct_at(static_cast<MapBox*>(lua_newuserdatauv(L, sizeof(MapBox), 1)));
    lua_newtable(L);
    lua_setiuservalue(L, -2, 1);
    if (luaL_newmetatable(L, map_type) != 0) {
        luaL_setfuncs(L, methods.data(), 0);
        lua_pushvalue(L, -1);
        lua_setfield(L, -2, "__index");
    }
    lua_setmetatable(L, -2);
    *box = std::make_unique<HeapMap>();
}

lua::Pushed walk(lua_State* L) {
    for (const int argument : {root, sources, replacements}) luaL_checktype(L, argument, LUA_TTABLE);
    if (lua_isnoneornil(L, written)) {
        lua_settop(L, replacements);
        lua_newtable(L);
        push_map(L);
    }
    luaL_checktype(L, written, LUA_TTABLE);
    lua_settop(L, taken);
    Walk{L, map_at(L, taken)}.run();
    lua_settop(L, running);
    lua_pushvalue(L, taken);
    return {3};
}

lua::Pushed scan(lua_State* L) {
    luaL_checktype(L, root, LUA_TTABLE);
    const HeapMap& beyond = map_at(L, 2);
    lua_settop(L, 2);
    // `sources` names no file, and keeps `beyond` alive.
    lua_createtable(L, 1, 0);
    lua_insert(L, sources);
    lua_rawseti(L, sources, 1);
    while (lua_gettop(L) < written) lua_newtable(L);
    push_map(L);
    HeapMap& map = map_at(L, taken);
    Walk{L, map, &beyond}.run();
    map.find_private_data();
    lua_settop(L, taken);
    return {1};
}

/// Compares the two values on top, and pops them.
bool pop_are_equal(lua_State* L, int depth_left) {
    const int other = lua_gettop(L);
    const int one = other - 1;
    bool is_equal = lua_rawequal(L, one, other) != 0 && lua_isinteger(L, one) == lua_isinteger(L, other);
    if (!is_equal && lua_istable(L, one) && lua_istable(L, other) && depth_left > 0) {
        luaL_checkstack(L, 4, nullptr);
        lua_Integer surplus = 0;
        is_equal = true;
        for (lua_pushnil(L); is_equal && lua_next(L, one) != 0; ++surplus) {
            lua_pushvalue(L, -2);
            lua_rawget(L, other);
            is_equal = pop_are_equal(L, depth_left - 1);
        }
        for (lua_pushnil(L); is_equal && lua_next(L, other) != 0; lua_pop(L, 1)) is_equal = --surplus >= 0;
    }
    lua_settop(L, one - 1);
    return is_equal;
}

bool is_frozen(lua_State* L) { return lua_gettop(L) > 0 && lua::is_frozen(L, 1); }

bool are_equal_data(lua_State* L) {
    constexpr int deepest = 16;
    lua_settop(L, 2);
    return pop_are_equal(L, deepest);
}

}  // namespace

std::span<const luaL_Reg> heap_functions() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"is_frozen", lua::bind<is_frozen>},
        {"walk", lua::bind<walk>},
        {"scan", lua::bind<scan>},
        {"are_equal", lua::bind<are_equal_data>},
    });
    return functions;
}

}  // namespace skyloom::reload
