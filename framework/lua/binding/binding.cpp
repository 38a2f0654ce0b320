#include "framework/lua/binding/binding.h"

#include "framework/core/text/error.h"
#include "framework/lua/dispatch/host.h"

namespace skyloom::lua {

Service& service_of(lua_State* L) { return Dispatcher::of(L).service(); }

Message* current_message(lua_State* L) { return Dispatcher::of(L).host().current_message(); }

Caller expect_reply(lua_State* L) {
    Dispatcher& dispatcher = Dispatcher::of(L);
    Task& task = dispatcher.suspendable(L, "this function");
    task.callee = Address::none;
    return {dispatcher.service().address(), dispatcher.begin_wait(task, Task::State::calling)};
}

void push_module(lua_State* L, std::span<const luaL_Reg> functions, void* context) {
    lua_createtable(L, 0, static_cast<int>(functions.size()));
    for (const luaL_Reg& function : functions) {
        if (context != nullptr) lua_pushlightuserdata(L, context);
        lua_pushcclosure(L, function.func, context != nullptr ? 1 : 0);
        lua_setfield(L, -2, function.name);
    }
}

int push_raw_pairs(lua_State* L, int index) {
    lua_pushcfunction(L, [](lua_State* inner) {
        luaL_checktype(inner, 1, LUA_TTABLE);
        lua_settop(inner, 2);
        return lua_next(inner, 1) != 0 ? 2 : 0;
    });
    lua_pushvalue(L, index);
    return 2;
}

namespace detail {

void push_exception(lua_State* L) noexcept {
    // A function that throws does not yield, so cancel the wait that it may have begun.
    if (Task* task = task_of(L); task->is_suspended()) task->dispatcher->cancel_wait(*task);
    const char* text = "an unknown C++ exception";
    try {
        throw;
    } catch (const Raised&) {
        return;
    } catch (const std::bad_alloc&) {
        text = "not enough memory";
    } catch (const std::exception& error) {
        text = error.what();
    } catch (...) {  // NOLINT(bugprone-empty-catch): `text` says so
    }
    // The frame is being left, so its values can be dropped. If the push fails, that error is raised instead.
    lua_settop(L, 0);
    lua_pushcfunction(L, [](lua_State* inner) {
        luaL_where(inner, 2);
        lua_pushstring(inner, static_cast<const char*>(lua_touserdata(inner, 1)));
        lua_concat(inner, 2);
        return 1;
    });
    lua_pushlightuserdata(L, const_cast<char*>(text));
    lua_pcall(L, 1, 1, 0);
}

}  // namespace detail

}  // namespace skyloom::lua
