#pragma once

#include <lua.hpp>
#include <string>
#include <string_view>

namespace skyloom::lua {

struct Failure {
    /// For the caller.
    std::string reason;
    /// For the log.
    std::string traceback;
};

/// Pushes an error value as text. A table that has no `__tostring` shows what it holds. It can raise.
void push_error_text(lua_State* L, int index);

/// A message handler for `lua_pcall`: turns any error value into text with a traceback.
int add_traceback(lua_State* L);

/// The error on top of the stack. It runs no Lua code, and does not raise.
std::string_view error_text(lua_State* L);

/// The part of such a text before the traceback, cut short enough to pass along a long chain of calls.
std::string_view reason_in(std::string_view traceback);

/// Describes a coroutine that `lua_resume` left with an error or an unexpected yield. It works on `L`'s stack, and
/// neither raises nor changes the coroutine.
Failure describe_failure(lua_State* L, lua_State* coroutine, int status);

}  // namespace skyloom::lua
