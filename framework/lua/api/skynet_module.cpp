// The table `skynet` starts empty and gets each field when it is first read: most services use a handful of its eighty,
// and each costs memory and start-up time in every service.
#include <array>
#include <string_view>

#include "framework/lua/api/api.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/dispatch/wrappers.h"
#include "framework/lua/loading/modules.h"
#include "framework/lua/vm/vm.h"

namespace skyloom::lua::api {

namespace {

constexpr auto type_names = std::to_array<const char*>(
    {"PTYPE_TEXT", "PTYPE_RESPONSE", "PTYPE_MULTICAST", "PTYPE_CLIENT", "PTYPE_SYSTEM", "PTYPE_HARBOR", "PTYPE_SOCKET",
     "PTYPE_ERROR", "PTYPE_QUEUE", "PTYPE_DEBUG", "PTYPE_LUA", "PTYPE_SNAX", "PTYPE_TRACE"});

struct LuaPart {
    const char* name;
    const char* module;
};

constexpr auto lua_parts = std::to_array<LuaPart>({
    {"uniqueservice", "skyloom.internal.api.unique"},
    {"queryservice", "skyloom.internal.api.unique"},
    {"request", "skyloom.internal.api.select"},
    {"task", "skyloom.internal.api.inspection"},
    {"uniqtask", "skyloom.internal.api.inspection"},
    {"killthread", "skyloom.internal.api.inspection"},
    {"trace_timeout", "skyloom.internal.api.inspection"},
    {"tracecall", "skyloom.internal.api.inspection"},
    {"info_func", "skyloom.internal.api.debug_protocol"},
    {"pcall", LUA_GNAME},
});

/// Calls `visit(name, push)` for each field until it returns true; `push()` pushes the field's value.
template <typename Visit>
void find_field(lua_State* L, Visit visit) {
    for (const Functions topic : {requests(), replies(), scheduling(), lifecycle(), protocols(), packing(), node()}) {
        for (const luaL_Reg& each : topic) {
            if (visit(each.name, [&] { lua_pushcfunction(L, each.func); })) return;
        }
    }
    for (std::size_t type = 0; type < type_names.size(); ++type) {
        if (visit(type_names.at(type), [&] { push(L, type); })) return;
    }
    for (const LuaPart& part : lua_parts) {
        const auto push_part = [&] {
            push_required(L, part.module);
            lua_getfield(L, -1, part.name);
            lua_remove(L, -2);
        };
        if (visit(part.name, push_part)) return;
    }
    if (visit("cache", [&] { push_required(L, "skynet.codecache"); })) return;
    visit("_proto", [&] { push_kept(L, kept_protocols); });
}

int take_field(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    if (lua_type(L, 2) != LUA_TSTRING) return 0;
    const std::string_view wanted = view(L, 2);
    find_field(L, [&](const char* name, auto push_value) {
        if (name[0] != wanted.data()[0] || name != wanted) return false;
        push_value();
        lua_pushvalue(L, 2);
        lua_pushvalue(L, -2);
        lua_rawset(L, 1);
        return true;
    });
    return lua_gettop(L) - 2;
}

int take_all_fields(lua_State* L) {
    find_field(L, [&](const char* name, auto /*push_value*/) {
        lua_getfield(L, 1, name);
        lua_pop(L, 1);
        return false;
    });
    return push_raw_pairs(L, 1);
}

}  // namespace

int open_skynet(lua_State* L) {
    static constexpr auto metamethods =
        std::to_array<luaL_Reg>({{"__index", take_field}, {"__pairs", take_all_fields}});
    keep_traceback_wrapper(L);
    lua_createtable(L, 0, 8);
    push_module(L, metamethods);
    lua_setmetatable(L, -2);
    return 1;
}

}  // namespace skyloom::lua::api
