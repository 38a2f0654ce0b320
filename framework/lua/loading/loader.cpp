#include "framework/lua/loading/loader.h"

#include <algorithm>

#include "framework/lua/api/api.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/binding/payload.h"
#include "framework/lua/dispatch/host.h"
#include "framework/lua/loading/library.h"
#include "framework/lua/loading/modules.h"

namespace skyloom::lua {

namespace {

int push_words(lua_State* L, std::string_view text) {
    constexpr std::string_view spaces = " \t\r\n\f\v";
    int count = 0;
    for (std::size_t start = 0; (start = text.find_first_not_of(spaces, start)) != std::string_view::npos; ++count) {
        const std::size_t end = std::min(text.find_first_of(spaces, start), text.size());
        luaL_checkstack(L, 1, "too many arguments for a service");
        push(L, text.substr(start, end - start));
        start = end;
    }
    return count;
}

void load_or_throw(lua_State* L, const std::string& path, std::string_view name) {
    if (Host::of(L).runtime().code_cache().load(L, path, name) != LUA_OK) throw Raised();
}

/// Sets the globals and paths that tell the service where it is, and pushes its file's function.
Pushed load_service(std::string_view name, lua_State* L) {
    const Library& library = Host::of(L).runtime().library();
    const Library::File file = library.find_service(name);
    // A service with its own folder, as with "?/init.lua", can require the files beside it.
    const bool has_own_folder = file.pattern.find('?', file.pattern.rfind('/') + 1) == std::string::npos;
    const std::string& place = has_own_folder ? file.path_in_pattern : file.pattern;
    const std::string folder = place.substr(0, place.rfind('/') + 1);
    if (has_own_folder) Host::of(L).require_first_from(folder);
    protect(L, [&] {
        lua_pushglobaltable(L);
        set_field(L, "SERVICE_NAME", name);
        if (!folder.empty()) set_field(L, "SERVICE_PATH", folder);
        lua_settop(L, 0);
    });
    load_or_throw(L, file.path, CodeCache::as_service);
    return {1};
}

Pushed load_preload(lua_State* L) {
    load_or_throw(L, *Host::of(L).runtime().library().preload(), CodeCache::as_preload);
    return {1};
}

/// Sets the globals that Skynet sets for a loader, and pushes the game's loader.
Pushed load_games_loader(std::string_view name, lua_State* L) {
    const Library& library = Host::of(L).runtime().library();
    const std::string service_path = library.service_path_for(name);
    protect(L, [&] {
        lua_pushglobaltable(L);
        set_field(L, "LUA_SERVICE", service_path);
        set_field(L, "LUA_PATH", library.package_path());
        set_field(L, "LUA_CPATH", library.package_cpath());
        if (library.preload()) set_field(L, "LUA_PRELOAD", *library.preload());
        lua_settop(L, 0);
    });
    load_or_throw(L, *library.loader(), CodeCache::as_file);
    return {1};
}

}  // namespace

int run_service_file(lua_State* L) {
    const std::string_view command = view_payload(L, 1);
    lua_settop(L, 0);
    lua_gc(L, LUA_GCGEN, 0, 0);
    lua_gc(L, LUA_GCSTOP);
    Dispatcher::attach(L);
    install_standard_library(L);
    install_module_loading(L);
    api::install_protocols(L);
    // C modules pass this to Skynet's C API, where a service's context is its address.
    lua_pushlightuserdata(L, reinterpret_cast<void*>(static_cast<std::uintptr_t>(Host::of(L).address())));
    lua_setfield(L, LUA_REGISTRYINDEX, "skynet_context");

    const int words = push_words(L, command);
    if (words == 0) return luaL_error(L, "a Lua service needs a name");
    luaL_checkstack(L, words + LUA_MINSTACK, "too many arguments for a service");
    const bool has_loader = Host::of(L).runtime().library().loader().has_value();
    lua_pushcfunction(L, has_loader ? bind<load_games_loader> : bind<load_service>);
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    // Little of what the start makes is garbage. A negative step delays the first collection by that many KiB.
    constexpr int grace = 16;
    lua_gc(L, LUA_GCRESTART);
    lua_gc(L, LUA_GCSTEP, -grace);

    if (has_loader) {
        push(L, command);
        lua_call(L, 1, 0);
        return 0;
    }
    if (Host::of(L).runtime().library().preload()) {
        lua_pushcfunction(L, bind<load_preload>);
        lua_call(L, 0, 1);
        for (int word = 1; word <= words; ++word) lua_pushvalue(L, word);
        lua_call(L, words, 0);
    }
    lua_replace(L, 1);
    lua_call(L, words - 1, 0);
    return 0;
}

}  // namespace skyloom::lua
