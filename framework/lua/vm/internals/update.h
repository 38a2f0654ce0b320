#pragma once

#include <lua.hpp>
#include <span>

#include "framework/lua/vm/internals/region.h"

namespace skyloom::lua {

/// Replaces every reference to a table of another version with one to its successor in `latest`: the table at the same
/// path of keys, which is the shortest if it has several. It has none if that path is gone, or if equally short ones
/// lead to different tables. A `for` loop goes on with the keys that it began with.
///
/// It reads the whole heap, unless there is no version to replace. Returns the size of those versions. It throws but
/// does not raise.
std::size_t replace_versions(lua_State* L, std::span<const RegionPtr> latest);

}  // namespace skyloom::lua
