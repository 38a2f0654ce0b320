#include "framework/lua/dispatch/refusals.h"

#include "framework/core/actor/refusal.h"
#include "framework/core/text/utf8.h"
#include "framework/lua/binding/binding.h"

namespace skyloom::lua {

namespace {

// Its address is a key in the registry.
constexpr char refusal_metatable_key = 0;

int refusal_to_string(lua_State* L) {
    lua_settop(L, 1);
    lua_pushliteral(L, "refused with ");
    lua_getfield(L, 1, "code");
    lua_pushliteral(L, ": ");
    lua_getfield(L, 1, "message");
    lua_concat(L, 4);
    return 1;
}

int concatenate_refusal(lua_State* L) {
    luaL_tolstring(L, 1, nullptr);
    luaL_tolstring(L, 2, nullptr);
    lua_concat(L, 2);
    return 1;
}

/// It walks the table on top, since making a string of `name` could raise.
std::optional<std::string> text_field(lua_State* L, std::string_view name) {
    for (lua_pushnil(L); lua_next(L, -2) != 0; lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TSTRING || view(L, -2) != name || lua_type(L, -1) != LUA_TSTRING) continue;
        const std::string_view text = view(L, -1);
        lua_pop(L, 2);
        return as_utf8(text);
    }
    return std::nullopt;
}

}  // namespace

void push_refusal_metatable(lua_State* L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &refusal_metatable_key) != LUA_TNIL) return;
    lua_pop(L, 1);
    static constexpr auto metamethods =
        std::to_array<luaL_Reg>({{"__tostring", refusal_to_string}, {"__concat", concatenate_refusal}});
    push_module(L, metamethods);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &refusal_metatable_key);
}

std::optional<std::string> refusal_as_failure(lua_State* thread) {
    if (!lua_istable(thread, -1) || lua_checkstack(thread, 2) == 0 || lua_getmetatable(thread, -1) == 0) {
        return std::nullopt;
    }
    lua_rawgetp(thread, LUA_REGISTRYINDEX, &refusal_metatable_key);
    const bool is_refusal = lua_rawequal(thread, -1, -2) != 0;
    lua_pop(thread, 2);
    if (!is_refusal) return std::nullopt;
    const auto code = text_field(thread, "code");
    const auto message = text_field(thread, "message");
    return code && message ? std::optional(Refusal{*code, *message}.to_failure()) : std::nullopt;
}

void throw_if_refusal(lua_State* L, std::string_view failure) {
    const auto read = Refusal::read(failure);
    if (!read) return;
    const Refusal& refusal = *read;
    protect(L, [&] {
        lua_createtable(L, 0, 2);
        set_field(L, "code", refusal.code);
        set_field(L, "message", refusal.message);
        push_refusal_metatable(L);
        lua_setmetatable(L, -2);
    });
    throw Raised();
}

}  // namespace skyloom::lua
