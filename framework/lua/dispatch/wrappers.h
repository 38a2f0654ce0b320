// Frameworks on Skynet trace messages and report errors by replacing `debug.traceback` before they require `skynet`,
// and `skynet.dispatch_message` before `skynet.start`. A service that replaces neither keeps nothing for this.
#pragma once

#include <lua.hpp>
#include <optional>
#include <string>

namespace skyloom::lua {

/// Keeps `debug.traceback`, if the program has replaced it. It can raise.
void keep_traceback_wrapper(lua_State* L);

/// What that wrapper makes of a failed coroutine. Nothing if there is none, or if it raises or returns no string.
/// It works on `L`'s stack, and does not raise.
std::optional<std::string> wrapped_traceback(lua_State* L, lua_State* coroutine, std::string_view error);

/// As `add_traceback`, but through that wrapper if there is one.
int add_wrapped_traceback(lua_State* L);

/// Sends every message through `skynet.dispatch_message`, if the program has replaced it and it is no longer `plain`.
/// It can raise.
void use_dispatch_wrapper(lua_State* L, lua_CFunction plain);

/// While one lives, the tracebacks of the service's failed coroutines go to it, and not to the log.
/// Only for a service that has a wrapper of `dispatch_message`. That service's turns only.
class HeldFailures {
public:
    explicit HeldFailures(lua_State* L);
    HeldFailures(const HeldFailures&) = delete;
    HeldFailures& operator=(const HeldFailures&) = delete;
    ~HeldFailures() { innermost_ = outer_; }

    /// False if none lives. It needs one free place on the stack.
    static bool hold(lua_State* L, std::string_view traceback);

    const std::string& text() const { return text_; }

private:
    HeldFailures*& innermost_;
    HeldFailures* outer_;
    std::string text_;
};

}  // namespace skyloom::lua
