// What Lua's API does not tell or do about functions.
#pragma once

#include <lua.hpp>

#include "framework/lua/vm/internals/region.h"

namespace skyloom::lua {

/// As `lua_load`, for a region of code: pushes a new closure, whose first upvalue is the globals. It can throw or
/// raise.
void push_chunk(lua_State* L, const RegionPtr& code);

/// Pushes the path of the chunk on top of the stack, or nil unless `push_chunk` made it. It allocates nothing.
void push_chunk_path(lua_State* L);

/// Pushes a closure with the code of the Lua function at `index`, and new upvalues that are nil. It can raise.
void push_sibling(lua_State* L, int index);

/// Identifies the code of the Lua function at `index`.
void* prototype_of(lua_State* L, int index);

/// Whether the collector has finalizers that it has yet to call.
bool has_finalizers_due(lua_State* L);

/// Whether the running C function was called as a statement, so that what it returns is thrown away.
bool results_are_ignored(lua_State* L);

}  // namespace skyloom::lua
