#include "framework/lua/api/observer.h"

#include <array>

#include "framework/lua/api/api.h"
#include "framework/lua/binding/binding.h"

namespace skyloom::lua::api {

namespace {

void set_observer(lua_State* L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, 1);
    set_kept(L, kept_observer);
}

bool set_observed(bool is_wanted, lua_State* L) {
    Task* task = Dispatcher::of(L).current();
    return task != nullptr && std::exchange(task->is_observed, is_wanted);
}

bool has_spawned(lua_State* L) {
    const Task* task = Dispatcher::of(L).current();
    return task != nullptr && task->has_spawned;
}

int do_nothing(lua_State* /*L*/) { return 0; }

}  // namespace

void push_observer(lua_State* L, Event event) {
    constexpr auto names = std::to_array<const char*>({"wait", "call", "send", "reply"});
    push_kept(L, kept_observer);
    lua_pushstring(L, names.at(static_cast<std::size_t>(event)));
}

Functions observer() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"set", bind<set_observer>},
        {"observe", bind<set_observed>},
        {"has_spawned", bind<has_spawned>},
        {"note_wait", observed<do_nothing, Event::wait>},
        {"note_send", observed<do_nothing, Event::send>},
    });
    return functions;
}

}  // namespace skyloom::lua::api
