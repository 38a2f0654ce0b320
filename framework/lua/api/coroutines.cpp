// `coroutine.resume` and `coroutine.wrap` that work with the dispatcher. When a program's own coroutine calls or
// sleeps, the coroutines that resumed it wait too, and the watchdog can inspect it.
#include <array>

#include "framework/lua/api/api.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/dispatch/host.h"

namespace skyloom::lua::api {

namespace {

/// Whether results are returned as by `resume` or as by `wrap`. In both, the coroutine is at index 1.
enum Style : lua_KContext { as_resume, as_wrap };

/// The error is on top.
int return_error(lua_State* L, Style style) {
    if (style == as_resume) {
        lua_pushboolean(L, 0);
        lua_insert(L, -2);
        return 2;
    }
    if (lua_type(L, -1) == LUA_TSTRING) {
        luaL_where(L, 1);
        lua_insert(L, -2);
        lua_concat(L, 2);
    }
    return lua_error(L);
}

int refuse(lua_State* L, Style style, const char* reason) {
    lua_pushstring(L, reason);
    return return_error(L, style);
}

int run(lua_State* L, Style style, int arguments);

int run_again(lua_State* L, int /*status*/, lua_KContext style) { return run(L, static_cast<Style>(style), 0); }

int run(lua_State* L, Style style, int arguments) {
    lua_State* coroutine = lua_tothread(L, 1);
    Dispatcher& dispatcher = Dispatcher::of(L);
    Task* task = dispatcher.can_suspend(L) ? dispatcher.current() : &dispatcher.foreign_task;
    task_of(coroutine) = task;
    dispatcher.running.store(coroutine, std::memory_order_relaxed);
    int results = 0;
    const int status = dispatcher.run(coroutine, L, arguments, &results);
    const bool waits = status == LUA_YIELD && task->is_suspended();
    task_of(coroutine) = waits ? &dispatcher.blocked_foreign_task : &dispatcher.foreign_task;
    const bool failed = status != LUA_OK && status != LUA_YIELD;
    if (failed && style == as_wrap && lua_status(coroutine) == status) lua_closethread(coroutine, L);
    dispatcher.running.store(L, std::memory_order_relaxed);
    dispatcher.host().pass_on_interrupt(L);

    if (waits) return lua_yieldk(L, 0, style, run_again);
    if (failed) {
        lua_xmove(coroutine, L, 1);
        return return_error(L, style);
    }
    if (lua_checkstack(L, results + 1) == 0) {
        lua_pop(coroutine, results);
        return refuse(L, style, "too many results to resume");
    }
    if (style == as_resume) lua_pushboolean(L, 1);
    lua_xmove(coroutine, L, results);
    return lua_gettop(L) - 1;
}

int begin(lua_State* L, Style style) {
    lua_State* coroutine = lua_tothread(L, 1);
    const Dispatcher& dispatcher = Dispatcher::of(L);
    const Task* task = task_of(coroutine);
    if (task == &dispatcher.blocked_foreign_task ||
        (task->thread == coroutine && task->state != Task::State::running)) {
        return refuse(L, style, "cannot resume a coroutine that the service itself resumes: use skynet.wakeup");
    }
    lua_Debug frame;
    if (lua_status(coroutine) == LUA_OK && lua_getstack(coroutine, 0, &frame) != 0) {
        return refuse(L, style, "cannot resume non-suspended coroutine");
    }
    const int arguments = lua_gettop(L) - 1;
    if (lua_checkstack(coroutine, arguments) == 0) return refuse(L, style, "too many arguments to resume");
    lua_xmove(L, coroutine, arguments);
    return run(L, style, arguments);
}

int resume(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTHREAD);
    return begin(L, as_resume);
}

int resume_wrapped(lua_State* L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    return begin(L, as_wrap);
}

int wrap(lua_State* L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_State* coroutine = lua_newthread(L);
    lua_pushvalue(L, 1);
    lua_xmove(L, coroutine, 1);
    lua_pushcclosure(L, resume_wrapped, 1);
    return 1;
}

int is_blocked(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTHREAD);
    return push(L, task_of(lua_tothread(L, 1)) == &Dispatcher::of(L).blocked_foreign_task);
}

/// The dispatcher's coroutine within which this code runs, or nothing.
int current_task(lua_State* L) {
    const Task* task = Dispatcher::of(L).current();
    if (task == nullptr || lua_checkstack(task->thread, 1) == 0) return 0;
    lua_pushthread(task->thread);
    lua_xmove(task->thread, L, 1);
    return 1;
}

/// The first argument of both is the coroutine.
void start_stopwatch(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTHREAD);
    lua_State* thread = lua_tothread(L, 1);
    lua_Debug frame;
    const bool is_running = lua_status(thread) == LUA_OK && lua_getstack(thread, 0, &frame) != 0;
    Dispatcher::of(L).stopwatches().start(thread, is_running);
}

std::optional<double> stop_stopwatch(lua_State* L) { return Dispatcher::of(L).stopwatches().stop(lua_tothread(L, 1)); }

}  // namespace

int open_coroutine(lua_State* L) {
    luaopen_coroutine(L);
    lua_pushcfunction(L, resume);
    lua_setfield(L, -2, "resume");
    lua_pushcfunction(L, wrap);
    lua_setfield(L, -2, "wrap");
    return 1;
}

Functions coroutine_internals() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"is_blocked", is_blocked},
        {"current", current_task},
        {"start_stopwatch", bind<start_stopwatch>},
        {"stop_stopwatch", bind<stop_stopwatch>},
    });
    return functions;
}

}  // namespace skyloom::lua::api
