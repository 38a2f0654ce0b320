// All access to Lua's private structures. A test fails if one of these fields has moved.
#pragma once

#include <cstddef>
#include <cstring>
#include <lua.hpp>

namespace skyloom::lua {

static_assert(LUA_VERSION_NUM == 504 && sizeof(void*) == 8);

/// Whether the running C function was called as a statement, so that what it returns is thrown away.
/// It reads `CallInfo::nresults`, which comes after seven words and an int in every 5.4 release.
inline bool results_are_ignored(lua_State* L) {
    constexpr std::size_t offset = 7 * sizeof(void*) + sizeof(int);
    lua_Debug frame;
    lua_getstack(L, 0, &frame);
    short wanted = 0;
    std::memcpy(&wanted, reinterpret_cast<const char*>(frame.i_ci) + offset, sizeof wanted);
    return wanted == 0;
}

/// Identifies a Lua function's code. It reads `LClosure::p`, which comes after three words in every 5.4 release.
inline void* prototype_of(lua_State* L, int index) {
    void* prototype = nullptr;
    std::memcpy(&prototype, static_cast<const char*>(lua_topointer(L, index)) + 3 * sizeof(void*), sizeof prototype);
    return prototype;
}

/// Call it before `lua_resetthread`, which until 5.4.8 keeps the handler of a waiting `xpcall` although `__close`
/// functions overwrite its slot, so that an error in one calls whatever lies there. It clears `lua_State::errfunc`.
inline void forget_message_handler([[maybe_unused]] lua_State* thread) {
#if LUA_VERSION_RELEASE_NUM >= 50404 && LUA_VERSION_RELEASE_NUM < 50408
    constexpr std::size_t offset = 21 * sizeof(void*);
    std::memset(reinterpret_cast<char*>(thread) + offset, 0, sizeof(std::ptrdiff_t));
#endif
}

}  // namespace skyloom::lua
