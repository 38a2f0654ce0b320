// Every service runs the top level of each module, which mostly fills tables with named fields. So those tables are
// laid out once, as the file is compiled. A shape is such a table with its keys in place and no values, which is how
// any table looks once its entries have been removed.
#pragma once

#include <lua.hpp>
#include <memory_resource>

struct Proto;

namespace skyloom::lua {

/// In the newly compiled chunk on top of the stack, makes each table that goes on to get several functions, as a
/// module's does, start at its full size.
void presize_modules(lua_State* L);

/// Gives a region's chunk the shapes of its larger tables.
void add_shapes(lua_State* L, Proto& chunk, std::pmr::memory_resource& memory);

}  // namespace skyloom::lua
