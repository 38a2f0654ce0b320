// A frozen table is a real table in a region. A view is an empty table of one state, whose raw reads go to a frozen
// table and which can be turned to another. A write to either raises.
#pragma once

#include <lua.hpp>
#include <span>

#include "framework/lua/vm/internals/region.h"

namespace skyloom::lua {

/// Pushes the root of a region of tables, and says whether the state did not hold it yet. It throws but does not raise.
bool push_frozen(lua_State* L, const RegionPtr& tables);

/// Whether the value at `index` is a frozen table or a view.
bool is_frozen(lua_State* L, int index);

/// Pops a frozen table, and makes the empty table or the view at `index` show it.
void show(lua_State* L, int index);
/// Pushes the frozen table that the view at `index` shows.
void push_shown(lua_State* L, int index);

/// Pushes the table that `root` has at the path of keys which leads to the frozen table at `index`, or nil.
void push_counterpart(lua_State* L, int index, int root);

/// Replaces every reference to a table of another version with one to its counterpart in `latest`, if it has one. A
/// `for` loop goes on with the table that it began with. It reads the whole heap, unless the state holds no other
/// version. Returns the size of those versions. It throws but does not raise.
std::size_t replace_versions(lua_State* L, std::span<const RegionPtr> latest);

}  // namespace skyloom::lua
