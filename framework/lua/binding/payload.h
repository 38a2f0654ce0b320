// Payloads as Skynet's API passes them: a string, or a pointer and a size.
#pragma once

#include <lua.hpp>
#include <string_view>

#include "framework/core/actor/message.h"

namespace skyloom::lua {

/// Views the payload at `index`, which stays with its owner. Nil is empty. Throws on anything else.
std::string_view view_payload(lua_State* L, int index);

/// Takes ownership of the block at `index`. Null for a string, or for the current message, which the node owns.
OwnedBytes take_payload(lua_State* L, int index);

/// Pushes a pointer to a copy of `bytes`, and its size. Lua code must pass the pointer on, or trash it.
int push_owned_payload(lua_State* L, std::string_view bytes);

/// Pushes a pointer to `bytes` themselves, and their size.
int push_borrowed_payload(lua_State* L, std::string_view bytes);

}  // namespace skyloom::lua
