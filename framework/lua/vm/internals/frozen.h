// A frozen table is a real table in a region. A write to it raises.
#pragma once

#include <cstdint>
#include <lua.hpp>

#include "framework/lua/vm/internals/region.h"

namespace skyloom::lua {

/// Pushes the root of a region of tables, and says whether the state did not hold it yet. It throws but does not raise.
bool push_frozen(lua_State* L, const RegionPtr& tables);

/// Whether the value at `index` is a frozen table or a view.
bool is_frozen(lua_State* L, int index);

/// For a frozen table, a number that comes from its path of keys and so is the same in every run. Otherwise 0.
std::uint64_t path_digest(lua_State* L, int index);

}  // namespace skyloom::lua
