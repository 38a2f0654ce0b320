// Opening all of Lua's libraries is half the cost of starting a service, and few services use them all. So each but
// `string` is opened just before the first file that names it runs. Until then, a proxy opens it on first use.
#pragma once

#include <cstdint>
#include <lua.hpp>
#include <string_view>

namespace skyloom::lua {

/// A bit for each of those libraries.
using Libraries = std::uint8_t;

constexpr Libraries all_libraries = 0xff;

Libraries libraries_named_in(std::string_view bytecode);

/// Both can raise.
void install_standard_library(lua_State* L);
void open_libraries(lua_State* L, Libraries wanted);

}  // namespace skyloom::lua
