// Forks, timers, sleeping and waking.
#include <algorithm>
#include <array>
#include <cmath>

#include "framework/core/actor/node.h"
#include "framework/core/actor/service_slot.h"
#include "framework/core/text/error.h"
#include "framework/lua/api/api.h"
#include "framework/lua/api/observer.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/dispatch/dispatcher.h"
#include "framework/lua/vm/internals/functions.h"

namespace skyloom::lua::api {

namespace {

using State = Task::State;

/// Skynet counts hundredths of a second. A fraction is rounded to milliseconds.
Milliseconds from_hundredths(double hundredths) {
    constexpr double longest = 1e15;
    if (!(hundredths > 0)) return {};
    return Milliseconds(std::max(std::llround(std::min(hundredths, longest) * 10), 1LL));
}

Pushed push_thread(lua_State* L, const Task& task) {
    lua_pushthread(task.thread);
    lua_xmove(task.thread, L, 1);
    return {1};
}

void check_callable(lua_State* L, int index) {
    if (lua_isfunction(L, index)) return;
    luaL_argexpected(L, luaL_getmetafield(L, index, "__call") != LUA_TNIL, index, "function");
    lua_pop(L, 1);
}

Pushed fork(lua_State* L) {
    check_callable(L, 1);
    Dispatcher& dispatcher = Dispatcher::of(L);
    Task& task = dispatcher.make_task(L, 1);
    dispatcher.fork(task);
    return push_thread(L, task);
}

Pushed start_timer(double hundredths, lua_State* L) {
    check_callable(L, 2);
    lua_settop(L, 2);
    Dispatcher& dispatcher = Dispatcher::of(L);
    if (results_are_ignored(L)) {
        dispatcher.call_after(L, from_hundredths(hundredths));
        return {0};
    }
    Task& task = dispatcher.make_task(L, 2);
    dispatcher.start_after(task, from_hundredths(hundredths));
    return push_thread(L, task);
}

/// Runs a function once the node's clock reaches `nanoseconds`, and returns its coroutine.
Pushed start_at(std::int64_t nanoseconds, lua_State* L) {
    check_callable(L, 2);
    lua_settop(L, 2);
    Dispatcher& dispatcher = Dispatcher::of(L);
    Service& service = dispatcher.service();
    Task& task = dispatcher.make_task(L, 2);
    const Nanoseconds due(nanoseconds);
    const Nanoseconds now = service.node().clock().now();
    // A timer counts from the next whole millisecond.
    const auto steps = std::chrono::ceil<Milliseconds>(due) - std::chrono::ceil<Milliseconds>(now);
    const Milliseconds delay = due > now ? std::max(steps, Milliseconds(1)) : Milliseconds::zero();
    task.timer = service.set_timer(delay, dispatcher.begin_wait(task, State::timed));
    return push_thread(L, task);
}

/// Runs a function once, before the next message is dispatched. It must not wait.
void before_next_message(lua_State* L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, 1);
    set_kept(L, kept_wake_handler);
    Dispatcher::of(L).await_message();
}

void set_wakes_soon(bool does, Service& service) { service.slot().mailbox.set_wakes_soon(does); }

/// Sets the entry of the token at index 1 to the value on top, which it pops.
void set_sleeper(lua_State* L) {
    push_kept(L, kept_sleepers);
    lua_pushvalue(L, 1);
    lua_rotate(L, -3, -1);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

/// The context is the state in which it waited. The stack holds its token, unless that was its own thread.
int continue_after_wait(lua_State* L, int /*status*/, lua_KContext state) {
    if (lua_gettop(L) > 0) {
        lua_pushnil(L);
        set_sleeper(L);
    }
    const bool is_broken =
        state == static_cast<lua_KContext>(State::sleeping) && Dispatcher::of(L).cause() == Dispatcher::Cause::wakeup;
    return is_broken ? push(L, "BREAK") : 0;
}

/// Waits on the token at `token`, or on the running coroutine if there is none.
Yield suspend(lua_State* L, int token, State state, Milliseconds delay) {
    Dispatcher& dispatcher = Dispatcher::of(L);
    Task& task = dispatcher.suspendable(L, state == State::sleeping ? "skynet.sleep" : "skynet.wait");
    if (lua_toboolean(L, token) != 0) {
        lua_pushvalue(L, token);
    } else {
        lua_pushthread(L);
    }
    lua_insert(L, 1);
    lua_settop(L, 1);
    if (dispatcher.sleeper(L, 1) != nullptr) throw Error("token duplicative: another coroutine waits on this token");
    const bool is_own_token = lua_tothread(L, 1) == task.thread && L == task.thread;
    if (!is_own_token) {
        // Making the entry can raise, so it comes before the wait begins. Changing it cannot.
        lua_pushinteger(L, 0);
        set_sleeper(L);
    }
    if (const Tracer* tracer = dispatcher.tracing()) tracer->note(task, "sleep");
    const Session session = dispatcher.begin_wait(task, state);
    if (state == State::sleeping) task.timer = dispatcher.set_timer(delay, session);
    task.is_own_token = is_own_token;
    if (is_own_token) {
        lua_settop(L, 0);
    } else {
        push(L, session);
        set_sleeper(L);
    }
    return {continue_after_wait, static_cast<lua_KContext>(state)};
}

Yield sleep(double hundredths, lua_State* L) { return suspend(L, 2, State::sleeping, from_hundredths(hundredths)); }

Yield yield(lua_State* L) {
    lua_settop(L, 0);
    return suspend(L, 1, State::sleeping, {});
}

Yield wait(lua_State* L) { return suspend(L, 1, State::waiting, {}); }

/// The token is at index 1. A coroutine that the debugger has stopped may have been about to wait on it.
int note_missed_wakeup(lua_State* L) {
    const bool is_key = !lua_isnil(L, 1) && lua_rawequal(L, 1, 1) != 0;
    if (!is_key || push_kept(L, kept_missed_wakeups) != LUA_TTABLE) return 0;
    lua_pushvalue(L, 1);
    push(L, service_of(L).node().clock().now().count());
    lua_rawset(L, -3);
    return 0;
}

int wakeup(lua_State* L) {
    lua_settop(L, 1);
    Dispatcher& dispatcher = Dispatcher::of(L);
    if (dispatcher.sleeper(L, 1) == nullptr) return note_missed_wakeup(L);
    dispatcher.queue_wakeup(L, 1);
    return push(L, true);
}

/// Returns the coroutine of each waiting session, or "BREAK" where the wait was cancelled. With `without_timers`, a
/// timer that has no coroutine yet is listed as "BREAK" too.
Pushed list_tasks(bool without_timers, lua_State* L) {
    Dispatcher& dispatcher = Dispatcher::of(L);
    if (!without_timers) {
        std::vector<Session> timers;
        dispatcher.sessions().for_each([&](Session session, const Task* task) {
            if (task == &dispatcher.timer_task) timers.push_back(session);
        });
        for (const Session session : timers) dispatcher.make_timer_task(L, session);
    }
    lua_newtable(L);
    lua_pushliteral(L, "BREAK");
    // Growing a table runs no collector step, so no finalizer can add a session during the loop.
    dispatcher.sessions().for_each([L](Session session, const Task* task) {
        if (task != nullptr && task->thread != nullptr && lua_checkstack(task->thread, 1) != 0) {
            push_thread(L, *task);
        } else {
            lua_pushvalue(L, -1);
        }
        lua_rawseti(L, -3, session);
    });
    lua_pop(L, 1);
    return {1};
}

/// Takes a coroutine from `list_tasks`. Returns how it waits, its callee, and its caller.
std::tuple<std::string_view, Address, Address> describe_task(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTHREAD);
    const Task& task = *task_of(lua_tothread(L, 1));
    const Address caller = task.request.exists ? task.request.caller.address : Address::none;
    if (task.state == State::calling) return {"call", task.callee, caller};
    const bool has_timer = task.state == State::sleeping || task.state == State::timed;
    return {has_timer ? "sleep" : "wait", Address::none, caller};
}

std::size_t count_tasks(lua_State* L) {
    std::size_t count = 0;
    Dispatcher::of(L).sessions().for_each([&](Session, const Task* task) { count += task != nullptr ? 1 : 0; });
    return count;
}

// The token is at index 1 of the waiting coroutine, and each nested coroutine is at index 1 of its resumer.
void forget_token(lua_State* L, const Task& task) {
    push_kept(L, kept_sleepers);
    lua_State* holder = task.thread;
    while (holder != nullptr && lua_gettop(holder) > 0 && lua_checkstack(holder, 1) != 0) {
        lua_pushvalue(holder, 1);
        lua_xmove(holder, L, 1);
        lua_pushvalue(L, -1);
        lua_rawget(L, -3);
        if (lua_tointeger(L, -1) == task.session) {
            lua_pop(L, 1);
            lua_pushnil(L);
            lua_rawset(L, -3);
            return;
        }
        holder = lua_tothread(L, -2);
        lua_pop(L, 2);
        if (holder != nullptr && task_of(holder) != &task.dispatcher->blocked_foreign_task) return;
    }
}

bool kill_task(lua_State* L) {
    lua_State* thread = lua_tothread(L, 1);
    if (thread == nullptr || task_of(thread)->thread != thread) return false;
    Task& task = *task_of(thread);
    if ((task.state == State::sleeping || task.state == State::waiting) && !task.is_own_token) {
        forget_token(L, task);
    }
    return Dispatcher::of(L).kill(task);
}

/// Its arguments are a coroutine and the reason.
bool fail_call(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTHREAD);
    luaL_checkstring(L, 2);
    lua_State* thread = lua_tothread(L, 1);
    return task_of(thread)->thread == thread && Dispatcher::of(L).fail_call(*task_of(thread), view(L, 2));
}

/// A killed task's variables are closed within another's run, whose age must stay.
Age swap_age(Age age, lua_State* L) {
    return Dispatcher::of(L).current() != nullptr ? std::exchange(age_of(L), age) : age_of(L);
}

int push_init_lists(lua_State* L) { return push_kept(L, kept_init_lists), 1; }

}  // namespace

int timeout(lua_State* L) { return bind<start_timer>(L); }

Functions scheduling() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"fork", bind<fork>},
        {"timeout", timeout},
        {"sleep", observed<bind<sleep>, Event::wait>},
        {"yield", observed<bind<yield>, Event::wait>},
        {"wait", observed<bind<wait>, Event::wait>},
        {"wakeup", wakeup},
    });
    return functions;
}

Functions task_internals() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"list", bind<list_tasks>},
        {"describe", bind<describe_task>},
        {"count", bind<count_tasks>},
        {"kill", bind<kill_task>},
        {"start_at", bind<start_at>},
        {"before_next_message", bind<before_next_message>},
        {"set_wakes_soon", bind<set_wakes_soon>},
        {"fail_call", bind<fail_call>},
        {"init_lists", push_init_lists},
        {"swap_age", bind<swap_age>},
    });
    return functions;
}

}  // namespace skyloom::lua::api
