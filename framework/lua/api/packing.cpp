#include <array>

#include "framework/lua/api/api.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/binding/payload.h"
#include "framework/lua/binding/serializer.h"

namespace skyloom::lua::api {

namespace {

Pushed pack_to_block(lua_State* L) {
    PackWriter writer;
    pack(L, 1, lua_gettop(L), writer);
    return {push_owned_payload(L, writer.bytes())};
}

Pushed pack_to_string(lua_State* L) {
    PackWriter writer;
    pack(L, 1, lua_gettop(L), writer);
    protect(L, [&] { push(L, writer.bytes()); });
    return {1};
}

Pushed unpack_payload(lua_State* L) { return {unpack(L, view_payload(L, 1))}; }

Pushed payload_to_string(lua_State* L) { return {lua_isnoneornil(L, 1) ? 0 : push(L, view_payload(L, 1))}; }

void trash(lua_State* L) {
    view_payload(L, 1);
    take_payload(L, 1);
}

}  // namespace

int pack_values(lua_State* L) { return bind<pack_to_block>(L); }

int unpack_values(lua_State* L) { return bind<unpack_payload>(L); }

Functions packing() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"pack", pack_values},
        {"unpack", unpack_values},
        {"packstring", bind<pack_to_string>},
        {"tostring", bind<payload_to_string>},
        {"trash", bind<trash>},
    });
    return functions;
}

}  // namespace skyloom::lua::api
