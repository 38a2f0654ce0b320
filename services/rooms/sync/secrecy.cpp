#include "services/rooms/sync/secrecy.h"

#include <algorithm>

namespace skyloom::rooms {

bool Secrecy::is_entity_or_state(int table) const {
    lua_pushvalue(L_, table);
    const bool is_entity = lua_rawget(L_, secrets_.spawned) != LUA_TNIL;
    lua_pop(L_, 1);
    return is_entity || lua_rawequal(L_, table, secrets_.state) != 0;
}

void Secrecy::enter(int table, int fields, int depth) {
    Access& access = access_[depth + 1] = access_[depth];
    if (access == Access::public_fields) return;
    const bool is_root = is_entity_or_state(table);
    if (!is_root && access == Access::all_fields) return;
    const std::optional<std::int64_t> owner = secrets_.positions->owner_of(fields);
    if (is_root || owner)
        access = player_ != anybody && owner == player_ ? Access::private_fields : Access::public_fields;
}

bool Secrecy::omits(std::string_view name, int depth) {
    const Access access = access_[depth + 1];
    if (access == Access::all_fields) return false;
    if (!stays_on_server(name)) {
        const std::span<const std::string> names = secrets_.private_names;
        if (access == Access::private_fields || std::find(names.begin(), names.end(), name) == names.end())
            return false;
        has_omitted_private_ = true;
    }
    has_omitted_ = true;
    return true;
}

}  // namespace skyloom::rooms
