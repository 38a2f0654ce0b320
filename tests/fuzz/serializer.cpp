// The bytes of `skynet.pack`, as C++ services and as Lua read them.
#include "framework/lua/binding/serializer.h"

#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "tests/fuzz/fuzzer.h"

namespace skyloom::fuzz {

namespace {

/// Pushes the values in `bytes`; or nothing, and gives false.
bool unpacks(lua_State* L, std::string_view bytes) {
    lua_pushcfunction(L, [](lua_State* inner) {
        try {
            return lua::unpack(inner, *static_cast<std::string_view*>(lua_touserdata(inner, 1)));
        } catch (const Error&) {
            lua_pushnil(inner);
        }
        return lua_error(inner);
    });
    lua_pushlightuserdata(L, &bytes);
    if (lua_pcall(L, 1, LUA_MULTRET, 0) == LUA_OK) return true;
    lua_pop(L, 1);
    return false;
}

bool skips(std::string_view bytes) {
    try {
        for (PackReader reader(bytes); !reader.at_end();) reader.skip();
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

void try_input(std::string_view input) {
    const std::unique_ptr<lua_State, decltype(&lua_close)> state(luaL_newstate(), lua_close);
    lua_State* L = state.get();
    const bool skipped = skips(input);
    if (!unpacks(L, input)) return;
    require(skipped, "C++ can pass over what Lua can read");

    const int count = lua_gettop(L);
    PackWriter writer;
    try {
        lua::pack(L, 1, count, writer);
    } catch (const Error&) {
        return;  // A few keys far apart can give a table a length that no message holds.
    }
    lua_settop(L, 0);
    require(unpacks(L, writer.bytes()) && lua_gettop(L) == count, "what has been packed can be unpacked");
}

}  // namespace skyloom::fuzz
