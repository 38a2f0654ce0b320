// A view is a table of one state that shows a frozen table, and can be turned to another. It has no metatable, and a
// write to it raises. Lua code gets its subtables as views too, one for each path, or just one for a table in a cycle.
// The C API's raw reads go straight to the frozen table, and allocate nothing.
#pragma once

#include <lua.hpp>

namespace skyloom::lua {

/// Pushes a new view of the frozen table at `index`. It can raise.
void push_view(lua_State* L, int index);

/// Turns the view at `index` to the frozen table at `target`, and each view below it that is in use to the table at the
/// same path. One whose path is gone stays as it is. It throws but does not raise.
void turn_view(lua_State* L, int index, int target);

}  // namespace skyloom::lua
