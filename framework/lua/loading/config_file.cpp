#include "framework/lua/loading/config_file.h"

#include <memory>

#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"

namespace skyloom::lua {

namespace {

int run_reader(lua_State* L) {
    const auto* reader = static_cast<const char*>(lua_touserdata(L, 1));
    const auto* file = static_cast<const char*>(lua_touserdata(L, 2));
    luaL_openlibs(L);
    if (luaL_loadfile(L, reader) != LUA_OK) return lua_error(L);
    lua_pushstring(L, file);
    lua_call(L, 1, LUA_MULTRET);
    return lua_gettop(L) - 2;
}

}  // namespace

Config read_config(const std::filesystem::path& file, const std::filesystem::path& home) {
    const std::unique_ptr<lua_State, void (*)(lua_State*)> state(luaL_newstate(), lua_close);
    lua_State* L = state.get();
    if (L == nullptr) throw std::bad_alloc();
    std::string reader = home / "framework/lua/loading/read_config.lua";
    std::string path = file;
    lua_pushcfunction(L, run_reader);
    lua_pushlightuserdata(L, reader.data());
    lua_pushlightuserdata(L, path.data());
    if (lua_pcall(L, 2, LUA_MULTRET, 0) != LUA_OK) throw Error("cannot read the config {}: {}", path, view(L, -1));

    Config config{.folder = file.has_parent_path() ? file.parent_path() : "."};
    config.state.config_keys = view(L, 2);
    config.state.config_files = view(L, 3);
    config.state.config_unset = view(L, 4);
    for (lua_pushnil(L); lua_next(L, 1) != 0; lua_pop(L, 1)) config.values.emplace(view(L, -2), view(L, -1));
    return config;
}

}  // namespace skyloom::lua
