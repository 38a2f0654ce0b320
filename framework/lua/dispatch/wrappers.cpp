#include "framework/lua/dispatch/wrappers.h"

#include <fmt/format.h>

#include <memory>

#include "framework/lua/binding/binding.h"
#include "framework/lua/dispatch/host.h"
#include "framework/lua/vm/traceback.h"

namespace skyloom::lua {

namespace {

// Their addresses are keys in the registry.
constexpr char traceback_wrapper_key = 0;
constexpr char held_failures_key = 0;

/// Lua does not export it, so it is read once from a state of its own.
lua_CFunction plain_traceback() {
    static const lua_CFunction plain = [] {
        const std::unique_ptr<lua_State, decltype(&lua_close)> state(luaL_newstate(), lua_close);
        if (!state) throw std::bad_alloc();
        lua_pushcfunction(state.get(), [](lua_State* inner) {
            luaopen_debug(inner);
            lua_getfield(inner, -1, "traceback");
            return 1;
        });
        if (lua_pcall(state.get(), 0, 1, 0) != LUA_OK) throw std::bad_alloc();
        return lua_tocfunction(state.get(), -1);
    }();
    return plain;
}

/// Pushes a function of a loaded module, unless it is absent or `plain()`. It walks the module's table, so that it
/// neither makes a string of `name` nor opens a library.
template <typename Plain>
bool push_replacement(lua_State* L, const char* module, std::string_view name, Plain plain) {
    const int top = lua_gettop(L);
    lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(L, -1, module) == LUA_TTABLE) {
        for (lua_pushnil(L); lua_next(L, top + 2) != 0; lua_pop(L, 1)) {
            if (lua_type(L, -2) != LUA_TSTRING || view(L, -2) != name) continue;
            if (!lua_isfunction(L, -1) || lua_tocfunction(L, -1) == plain()) break;
            lua_replace(L, top + 1);
            lua_settop(L, top + 1);
            return true;
        }
    }
    lua_settop(L, top);
    return false;
}

/// Null in a service with no wrapper of `dispatch_message`.
HeldFailures** innermost_holder(lua_State* L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &held_failures_key);
    auto* innermost = static_cast<HeldFailures**>(lua_touserdata(L, -1));
    lua_pop(L, 1);
    return innermost;
}

void keep_traceback(lua_State* L) {
    if (push_replacement(L, LUA_DBLIBNAME, "traceback", plain_traceback)) {
        lua_rawsetp(L, LUA_REGISTRYINDEX, &traceback_wrapper_key);
    }
}

}  // namespace

void keep_traceback_wrapper(lua_State* L) { bind<keep_traceback>(L); }

std::optional<std::string> wrapped_traceback(lua_State* L, lua_State* coroutine, std::string_view error) {
    const int top = lua_gettop(L);
    std::optional<std::string> text;
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &traceback_wrapper_key) == LUA_TFUNCTION &&
        lua_checkstack(coroutine, 1) != 0) {
        const auto call = [&] {
            lua_pushthread(coroutine);
            lua_xmove(coroutine, L, 1);
            lua_call(L, 1 + push(L, error), 1);
        };
        try {
            protect(L, call, 1);
            if (lua_type(L, -1) == LUA_TSTRING) text = view(L, -1);
        } catch (const Raised&) {
            service_of(L).log(fmt::format("the wrapper of debug.traceback failed: {}", error_text(L)), LogLevel::warn);
        }
    }
    lua_settop(L, top);
    return text;
}

int add_wrapped_traceback(lua_State* L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &traceback_wrapper_key) == LUA_TFUNCTION &&
        !Host::of(L).is_unwinding_for_exit()) {
        lua_pushvalue(L, 1);
        if (lua_pcall(L, 1, 1, 0) == LUA_OK && lua_type(L, -1) == LUA_TSTRING) return 1;
    }
    return add_traceback(L);
}

void use_dispatch_wrapper(lua_State* L, lua_CFunction plain) {
    if (!push_replacement(L, "skynet", "dispatch_message", [plain] { return plain; })) return;
    if (innermost_holder(L) == nullptr) {
        *static_cast<HeldFailures**>(lua_newuserdatauv(L, sizeof(void*), 0)) = nullptr;
        lua_rawsetp(L, LUA_REGISTRYINDEX, &held_failures_key);
    }
    set_kept(L, kept_callback);
    Host::of(L).use_dispatch_wrapper();
}

HeldFailures::HeldFailures(lua_State* L) : innermost_(*innermost_holder(L)), outer_(std::exchange(innermost_, this)) {}

bool HeldFailures::hold(lua_State* L, std::string_view traceback) {
    HeldFailures* const* innermost = innermost_holder(L);
    if (innermost == nullptr || *innermost == nullptr) return false;
    std::string& text = (*innermost)->text_;
    text.append(text.empty() ? "" : "\n").append(traceback);
    return true;
}

}  // namespace skyloom::lua
