#include "framework/lua/api/outgoing.h"

#include "framework/core/text/error.h"
#include "framework/lua/api/api.h"

namespace skyloom::lua::api {

bool push_protocol(lua_State* L, int index, bool throws) {
    push_kept(L, kept_protocols);
    lua_pushvalue(L, index);
    const bool found = lua_rawget(L, -2) == LUA_TTABLE;
    lua_remove(L, -2);
    if (!found && throws) {
        const char* name = luaL_tolstring(L, index, nullptr);
        throw Error(R"(there is no protocol "{}" in this service: use "lua", or skynet.register_protocol)", name);
    }
    return found;
}

Protocol read_other_protocol(lua_State* L, int index) {
    luaL_checkany(L, index);
    push_protocol(L, index, true);
    lua_getfield(L, -1, "id");
    const auto type = static_cast<MessageType>(lua_tointeger(L, -1));
    if (type >= MessageType::shutdown) throw Error("messages of type {} are the node's own", static_cast<int>(type));
    lua_pop(L, 1);
    lua_replace(L, index);
    return {type, false};
}

MessagePtr message_of_payload(lua_State* L, int index, MessageType type, Address source) {
    const std::string_view bytes = view_payload(L, index);
    OwnedBytes block = take_payload(L, index);
    return block ? Message::adopt(type, source, 0, std::move(block), bytes.size())
                 : Message::copy(type, source, 0, bytes);
}

MessagePtr message_by_pack_function(lua_State* L, int first, MessageType type, Address source) {
    if (lua_isnil(L, -1)) throw Error("the protocol with id {} has no pack function", static_cast<int>(type));
    if (lua_tocfunction(L, -1) == pack_values) {
        lua_pop(L, 1);
        return message_of_values(L, first, type, source);
    }
    lua_insert(L, first);
    lua_call(L, lua_gettop(L) - first, 2);
    return message_of_payload(L, first, type, source);
}

}  // namespace skyloom::lua::api
