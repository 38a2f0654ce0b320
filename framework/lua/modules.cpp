#include "framework/lua/modules.h"

#include <array>

#include "framework/core/error.h"
#include "framework/lua/api/api.h"
#include "framework/lua/binding.h"
#include "framework/lua/host.h"
#include "framework/lua/library.h"

namespace skyloom::lua {

namespace {

int open_native(lua_State* L) {
    const auto* module = static_cast<const Runtime::NativeModule*>(lua_touserdata(L, lua_upvalueindex(1)));
    push_module(L, module->functions, module->context);
    return 1;
}

/// An entry of `package.searchers`. Its upvalue is the table `package`.
Pushed search(std::string_view name, lua_State* L) {
    Host& host = Host::of(L);
    if (name == "skynet") {
        lua_pushcfunction(L, api::open_skynet);
        return {1};
    }
    if (const auto* native = host.runtime().find_module(name)) {
        lua_pushlightuserdata(L, const_cast<Runtime::NativeModule*>(native));
        lua_pushcclosure(L, open_native, 1);
        return {1};
    }
    if (lua_getfield(L, lua_upvalueindex(1), "path") != LUA_TSTRING) throw Error("'package.path' must be a string");
    const std::string_view package_path = view(L, -1);

    const auto file = host.runtime().library().find_module(name, package_path);
    if (file && host.runtime().code_cache().load(L, file->path, host.cache_mode) != LUA_OK) {
        throw Error("error loading module '{}' from file '{}':\n\t{}", name, file->path, view(L, -1));
    }
    const std::string text = file ? file->path : Library::places_tried(name, package_path);
    protect(L, [&] {
        // What comes next may be a C module, which can count on any library's being open.
        if (!file) open_libraries(L, all_libraries);
        push(L, text);
    });
    return {file ? 2 : 1};
}

int require(lua_State* L) {
    luaL_checkstring(L, 1);
    lua_settop(L, 1);
    lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_pushvalue(L, 1);
    lua_gettable(L, 2);
    if (lua_toboolean(L, -1) != 0) return 1;
    lua_settop(L, 1);
    if (lua_isyieldable(L) == 0) {
        push_kept(L, kept_plain_require);
    } else {
        push_required(L, "skyloom.internal.late_require");
    }
    lua_insert(L, 1);
    lua_callk(L, 1, LUA_MULTRET, 0, return_stack);
    return lua_gettop(L);
}

Pushed load_file(std::optional<std::string_view> path, std::optional<std::string_view> kinds, lua_State* L) {
    constexpr int environment = 3;
    const bool has_environment = !lua_isnone(L, environment);
    const char* allowed = kinds ? kinds->data() : nullptr;
    Host& host = Host::of(L);
    const int status = path ? host.runtime().code_cache().load(L, std::string(*path), host.cache_mode, allowed)
                            : luaL_loadfilex(L, nullptr, allowed);
    if (status != LUA_OK) {
        lua_pushnil(L);
        lua_insert(L, -2);
        return {2};
    }
    if (has_environment) {
        lua_pushvalue(L, environment);
        if (lua_setupvalue(L, -2, 1) == nullptr) lua_pop(L, 1);
    }
    return {1};
}

int do_file(lua_State* L) {
    lua_settop(L, 1);
    if (bind<load_file>(L) == 2) return lua_error(L);
    lua_remove(L, 1);
    lua_callk(L, 0, LUA_MULTRET, 0, return_stack);
    return lua_gettop(L);
}

void clear_cache(lua_State* L) {
    const Runtime& runtime = Host::of(L).runtime();
    runtime.code_cache().clear();
    runtime.library().forget();
}

int cache_mode(lua_State* L) {
    static constexpr std::array<const char*, 4> names{"OFF", "EXIST", "ON", nullptr};
    CacheMode& mode = Host::of(L).cache_mode;
    if (lua_isnoneornil(L, 1)) return push(L, std::string_view(names.at(static_cast<std::size_t>(mode))));
    mode = static_cast<CacheMode>(luaL_checkoption(L, 1, nullptr, names.data()));
    return 0;
}

}  // namespace

void install_module_loading(lua_State* L) {
    lua_getglobal(L, "require");
    set_kept(L, kept_plain_require);
    lua_register(L, "require", require);
    lua_register(L, "loadfile", bind<load_file>);
    lua_register(L, "dofile", do_file);

    // The second searcher is the one for Lua files.
    lua_getglobal(L, LUA_LOADLIBNAME);
    lua_getfield(L, -1, "searchers");
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, bind<search>, 1);
    lua_rawseti(L, -2, 2);
    lua_pop(L, 2);
}

void push_required(lua_State* L, const char* name) {
    push_kept(L, kept_plain_require);
    lua_pushstring(L, name);
    lua_call(L, 1, 1);
}

api::Functions api::code_cache() {
    static constexpr auto functions = std::to_array<luaL_Reg>({{"clear", bind<clear_cache>}, {"mode", cache_mode}});
    return functions;
}

}  // namespace skyloom::lua
