#include "framework/lua/binding/addressing.h"

#include "framework/core/actor/names.h"
#include "framework/core/actor/node.h"
#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"

namespace skyloom::lua {

std::string Target::text() const { return address != Address::none ? to_text(address) : std::string(name); }

Target read_target(lua_State* L, int index) {
    const int type = lua_type(L, index);
    if (type == LUA_TSTRING) {
        const std::string_view name = view(L, index);
        if (const auto address = parse_address(name)) return {*address, name};
        // A service's arguments are strings, and programs use numeric ones as addresses without converting them.
        const bool starts_with_digit = !name.empty() && name.front() >= '0' && name.front() <= '9';
        if (!starts_with_digit || lua_tointeger(L, index) == 0) return {Address::none, name};
    } else if (type != LUA_TNUMBER) {
        throw Error("a service's address must be a number or a name, not {}", luaL_typename(L, index));
    }
    const auto address = static_cast<Address>(lua_tointeger(L, index));
    if (address == Address::none) throw Error("invalid service address {}", lua_tonumber(L, index));
    return {address, {}};
}

std::optional<Address> NameCache::post(Node& node, std::string_view name, MessagePtr& message) {
    if (const auto known = owners_.find(name); known != owners_.end()) {
        if (node.post(known->second, message)) return known->second;
        owners_.erase(known);
    }
    const auto owner = node.names().post(name, message);
    if (owner.value_or(Address::none) != Address::none) {
        if (owners_.size() == capacity) owners_.clear();
        owners_.emplace(name, *owner);
    }
    return owner;
}

}  // namespace skyloom::lua
