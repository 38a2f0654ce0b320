// All of the walk's state is in Lua tables, so any step may raise.
#include <array>
#include <cstring>

#include "framework/lua/binding.h"
#include "framework/lua/reload.h"

namespace skyloom::lua {

namespace {

/// The stack of `walk`. lualib/types/skyloom/internal/heap.lua describes the arguments and the results.
enum Slot : int { root = 1, sources, replacements, queue, moves, closures, running, seen, holders, object };

/// What tells whether two closures have the same code. Lua's API does not, so this reads a private field:
/// `LClosure::p`, which comes after three words in every 5.4 release.
void* prototype_of(lua_State* L, int index) {
    static_assert(LUA_VERSION_NUM == 504 && sizeof(void*) == 8);
    void* prototype = nullptr;
    std::memcpy(&prototype, static_cast<const char*>(lua_topointer(L, index)) + 3 * sizeof(void*), sizeof prototype);
    return prototype;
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

/// Its service's turns only.
struct Walk {
    lua_State* L;
    lua_Integer queued = 0;

    /// False if the value on top has been met before.
    bool enqueue() {
        if (is_in(L, seen)) return false;
        lua_pushvalue(L, -1);
        lua_pushvalue(L, object);
        lua_rawset(L, seen);
        lua_pushvalue(L, -1);
        lua_rawseti(L, queue, ++queued);
        return true;
    }

    /// Looks at the value on top, which `object` holds. True if it has put a replacement there, to be stored.
    bool meet(bool is_field = false) {
        if (lua_type(L, -1) < LUA_TTABLE) return false;
        const bool is_replaced = is_in(L, replacements);
        if (is_replaced) {
            lua_rawget(L, replacements);
            if (lua_rawequal(L, -1, replacements) != 0) {
                lua_pop(L, 1);
                lua_pushnil(L);
            }
            if (lua_type(L, -1) < LUA_TTABLE) return true;
        }
        if (!enqueue() && is_field) {
            lua_pushvalue(L, -1);
            push_inner(L, holders);
            lua_pushvalue(L, object);
            append(L, lua_absindex(L, -2));
            lua_pop(L, 1);
        }
        return is_replaced;
    }

    void enter_metatable() {
        if (lua_getmetatable(L, object) == 0) return;
        if (meet() && (lua_istable(L, -1) || lua_isnil(L, -1))) lua_setmetatable(L, object);
    }

    void enter_table() {
        for (lua_pushnil(L); lua_next(L, object) != 0; lua_settop(L, object + 1)) {
            if (meet(true)) {
                lua_pushvalue(L, -2);
                lua_insert(L, -2);
                lua_rawset(L, object);
            }
            lua_pushvalue(L, object + 1);
            if (!meet()) continue;
            // No key may be added while the table is being traversed.
            if (lua_isnil(L, -1)) continue;
            append(L, moves);
            lua_pushvalue(L, object + 1);
            append(L, moves);
        }
        for (auto last = static_cast<lua_Integer>(lua_rawlen(L, moves)); last > 0; last -= 2) move_entry(last);
        enter_metatable();
    }

    /// `moves` ends with the new key and the old one. An entry that the new key has already stays.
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
        lua_pushlightuserdata(L, prototype_of(L, object));
        push_inner(L, lua_absindex(L, -2));
        lua_pushvalue(L, object);
        append(L, lua_absindex(L, -2));
    }

    void enter_function() {
        if (lua_iscfunction(L, object) == 0) list_closure();
        lua_settop(L, object);
        for (int index = 1; lua_getupvalue(L, object, index) != nullptr; ++index, lua_settop(L, object)) {
            if (meet()) lua_setupvalue(L, object, index);
        }
    }

    void enter_userdata() {
        for (int index = 1; lua_getiuservalue(L, object, index) != LUA_TNONE; ++index, lua_settop(L, object)) {
            if (meet()) lua_setiuservalue(L, object, index);
        }
        enter_metatable();
    }

    void enter_frame(lua_State* thread, lua_Debug& frame) {
        lua_getinfo(thread, "f", &frame);
        lua_xmove(thread, L, 1);
        enqueue();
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
                if (meet()) {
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
            if (!meet()) continue;
            lua_xmove(L, thread, 1);
            lua_replace(thread, index);
        }
    }

    void run() {
        while (queued > 0) {
            lua_settop(L, object - 1);
            switch (lua_rawgeti(L, queue, queued--)) {
                case LUA_TTABLE: enter_table(); break;
                case LUA_TFUNCTION: enter_function(); break;
                case LUA_TUSERDATA: enter_userdata(); break;
                default: enter_thread();
            }
        }
    }
};

int walk(lua_State* L) {
    for (const int argument : {root, sources, replacements}) luaL_checktype(L, argument, LUA_TTABLE);
    lua_settop(L, replacements);
    luaL_checkstack(L, 2 * LUA_MINSTACK, nullptr);
    while (lua_gettop(L) < holders) lua_newtable(L);
    Walk walk{L};
    lua_pushvalue(L, root);
    walk.enqueue();
    walk.run();
    lua_settop(L, holders);
    return holders - moves;
}

}  // namespace

std::span<const luaL_Reg> heap_functions() {
    static constexpr auto functions = std::to_array<luaL_Reg>({{"walk", walk}});
    return functions;
}

}  // namespace skyloom::lua
