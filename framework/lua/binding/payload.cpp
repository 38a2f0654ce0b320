#include "framework/lua/binding/payload.h"

#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"

namespace skyloom::lua {

std::string_view view_payload(lua_State* L, int index) {
    switch (lua_type(L, index)) {
        case LUA_TNONE:
        case LUA_TNIL: return {};
        case LUA_TSTRING: return view(L, index);
        case LUA_TLIGHTUSERDATA:
        case LUA_TUSERDATA: {
            const auto* bytes = static_cast<const char*>(lua_touserdata(L, index));
            int is_integer = 0;
            const lua_Integer size = lua_tointegerx(L, index + 1, &is_integer);
            const bool overruns = lua_islightuserdata(L, index) ? bytes == nullptr && size > 0
                                                                : std::cmp_greater(size, lua_rawlen(L, index));
            if (is_integer == 0 || size < 0 || overruns) throw Error("a message's pointer needs its size after it");
            return {bytes, static_cast<std::size_t>(size)};
        }
        default: throw Error("a message is a string, or a pointer and a size, not a {}", luaL_typename(L, index));
    }
}

OwnedBytes take_payload(lua_State* L, int index) {
    if (!lua_islightuserdata(L, index)) return nullptr;
    auto* block = static_cast<char*>(lua_touserdata(L, index));
    if (const Message* message = current_message(L); message != nullptr) {
        const std::string_view own = message->bytes();
        const auto offset = reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(own.data());
        if (offset == 0 || offset < own.size()) return nullptr;
    }
    return OwnedBytes(block);
}

int push_owned_payload(lua_State* L, std::string_view bytes) {
    return push_borrowed_payload(L, {copy_bytes(bytes).release(), bytes.size()});
}

int push_borrowed_payload(lua_State* L, std::string_view bytes) {
    lua_pushlightuserdata(L, const_cast<char*>(bytes.data()));
    return 1 + push(L, bytes.size());
}

}  // namespace skyloom::lua
