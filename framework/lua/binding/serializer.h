#pragma once

#include <lua.hpp>
#include <string_view>

#include "framework/core/actor/packed.h"

namespace skyloom::lua {

/// Tables nest no deeper than this, which also stops a cycle.
constexpr int max_pack_depth = 128;

/// Appends the values from `first` to `last`. It throws, an `Error` or `Raised`, and never raises, so objects with
/// destructors may be live around it.
void pack(lua_State* L, int first, int last, PackWriter& writer);

/// Pushes the values in `bytes` and returns their count. It throws on malformed bytes, and can raise.
int unpack(lua_State* L, std::string_view bytes);

}  // namespace skyloom::lua
