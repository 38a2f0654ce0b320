// How Lua turns an integer into text: see lua_config.h.in.
#include <charconv>
#include <lua.hpp>

int luai_writeinteger(char* text, std::size_t size, lua_Integer value) {
    return static_cast<int>(std::to_chars(text, text + size, value).ptr - text);
}
