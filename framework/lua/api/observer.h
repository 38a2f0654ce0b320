// Lets Lua code see what a unit is about to do to the rest of the world. observer.d.lua describes the events.
#pragma once

#include "framework/lua/dispatch/dispatcher.h"

namespace skyloom::lua::api {

enum class Event : std::uint8_t { wait, call, send, reply };

/// A finalizer, in which `lua_gc` fails, is no part of the unit that happens to be running.
inline bool is_observed(lua_State* L) {
    const Task* task = Dispatcher::of(L).current();
    return task != nullptr && task->is_observed && lua_gc(L, LUA_GCISRUNNING) >= 0;
}

/// Pushes the observer, and the event's name. It can raise.
void push_observer(lua_State* L, Event event);

/// `function`, but in an observed task the observer runs first, and may wait or raise.
template <lua_CFunction function, Event event>
int observed(lua_State* L) {
    if (is_observed(L)) [[unlikely]] {
        push_observer(L, event);
        lua_callk(L, 1, 0, 0, [](lua_State* inner, int, lua_KContext) { return function(inner); });
    }
    return function(L);
}

}  // namespace skyloom::lua::api
