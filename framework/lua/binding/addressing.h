#pragma once

#include <lua.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "framework/core/actor/message.h"

namespace skyloom {
class Node;
}

namespace skyloom::lua {

/// Where Lua code wants a message to go: an address, or else a name.
struct Target {
    Address address = Address::none;
    std::string_view name;

    std::string text() const;
};

/// Reads a number, a string of digits, the form ":2a", or a name. Throws on 0 and on anything else.
Target read_target(lua_State* L, int index);

/// The names that one service has sent to, so that it need not take the node's lock for each message.
/// That service's turns only.
class NameCache {
public:
    /// As `Names::post`.
    std::optional<Address> post(Node& node, std::string_view name, MessagePtr& message);

private:
    static constexpr std::size_t capacity = 1024;

    std::map<std::string, Address, std::less<>> owners_;
};

}  // namespace skyloom::lua
