// A refusal as a Lua error: a table with `code`, `message` and a metatable that each VM makes on first use.
#pragma once

#include <lua.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace skyloom::lua {

/// It can raise.
void push_refusal_metatable(lua_State* L);

/// If the value on top of `thread` is a refusal, the text that fails a call with it. It runs no Lua code, and does not
/// raise.
std::optional<std::string> refusal_as_failure(lua_State* thread);

/// If the text of a failed call is a refusal, pushes that and throws `Raised`.
void throw_if_refusal(lua_State* L, std::string_view failure);

}  // namespace skyloom::lua
