// What the functions that send have in common.
#pragma once

#include "framework/core/actor/node.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/binding/payload.h"
#include "framework/lua/binding/serializer.h"
#include "framework/lua/dispatch/host.h"

namespace skyloom::lua::api {

struct Protocol {
    MessageType type;
    /// If false, the protocol's table has replaced its name on the stack.
    bool is_lua;
};

/// Pushes the protocol whose name or id is at `index`. If there is none, it throws or else pushes nil.
bool push_protocol(lua_State* L, int index, bool throws);
Protocol read_other_protocol(lua_State* L, int index);

/// It can raise.
inline Protocol read_protocol(lua_State* L, int index) {
    if (lua_topointer(L, index) == Host::of(L).lua_protocol_name) return {MessageType::lua, true};
    return read_other_protocol(L, index);
}

/// A message of the values from `first` to the top. It does not raise.
inline MessagePtr message_of_values(lua_State* L, int first, MessageType type, Address source) {
    PackWriter writer;
    pack(L, first, lua_gettop(L), writer);
    return Message::copy(type, source, 0, writer.bytes());
}

/// A message of the payload at `index`, which it takes over. It does not raise.
MessagePtr message_of_payload(lua_State* L, int index, MessageType type, Address source);

/// A message of the values from `first` up, by the pack function on top of the stack. It can raise.
MessagePtr message_by_pack_function(lua_State* L, int first, MessageType type, Address source);

/// Takes over the current request, and returns a value that fails it when the service ends.
int hold_to_the_end(lua_State* L);

/// Returns as `Names::post` does.
inline std::optional<Address> post(Host& host, const Target& target, MessagePtr& message) {
    if (target.address == Address::none) return host.name_cache().post(host.node(), target.name, message);
    return host.node().post(target.address, message) ? std::optional(target.address) : std::nullopt;
}

}  // namespace skyloom::lua::api
