// The native part of services/kit/refusal.lua.
#include "framework/lua/dispatch/refusals.h"

#include "framework/core/actor/refusal.h"
#include "framework/lua/api/api.h"
#include "framework/lua/binding/binding.h"

namespace skyloom::lua::api {

namespace {

int refusal_metatable(lua_State* L) {
    push_refusal_metatable(L);
    return 1;
}

std::optional<std::string> encode_refusal(lua_State* L) {
    lua_settop(L, 1);
    return refusal_as_failure(L);
}

bool is_encoded_refusal(std::string_view failure) { return Refusal::is_in(failure); }

}  // namespace

Functions refusals() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"metatable", refusal_metatable},
        {"encode", bind<encode_refusal>},
        {"is_encoded", bind<is_encoded_refusal>},
    });
    return functions;
}

}  // namespace skyloom::lua::api
