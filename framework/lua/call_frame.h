#pragma once

#include <cstddef>
#include <cstring>
#include <lua.hpp>

namespace skyloom::lua {

/// Whether the running C function was called as a statement, so that what it returns is thrown away.
/// Lua's API does not tell, so this is the one place that reads a private field: `CallInfo::nresults`, which comes
/// after seven words and an int in every 5.4 release. A test fails if it has moved.
inline bool results_are_ignored(lua_State* L) {
    static_assert(LUA_VERSION_NUM == 504 && sizeof(void*) == 8);
    constexpr std::size_t offset = 7 * sizeof(void*) + sizeof(int);
    lua_Debug frame;
    lua_getstack(L, 0, &frame);
    short wanted = 0;
    std::memcpy(&wanted, reinterpret_cast<const char*>(frame.i_ci) + offset, sizeof wanted);
    return wanted == 0;
}

}  // namespace skyloom::lua
