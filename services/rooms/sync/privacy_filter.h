#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "services/rooms/sync/position_reader.h"
#include "services/wire/lua_value.h"
#include "services/wire/value.h"

namespace skyloom::rooms {

inline bool stays_on_server(std::string_view name) { return name.starts_with('_'); }

/// A room's private field names, and the means to recognize its tables. Valid during one call from Lua.
struct Privacy {
    std::span<const std::string> private_names;
    const PositionReader* positions;
    /// The absolute index of a table whose keys are all the entities, removed ones too.
    int spawned;
    /// The absolute index of `room.state`.
    int state;

    bool is_private(std::string_view name) const {
        return std::ranges::find(private_names, name) != private_names.end();
    }

    /// Whether the table at that absolute index keeps its private fields for its own owner, even if it has none.
    bool is_entity_or_state(lua_State* L, int table) const {
        lua_pushvalue(L, table);
        const bool is_entity = lua_rawget(L, spawned) != LUA_TNIL;
        lua_pop(L, 1);
        return is_entity || lua_rawequal(L, table, state) != 0;
    }
};

/// Omits from a value, at any depth, the fields that one player may not see. One thread.
class PrivacyFilter final : public wire::FieldFilter {
public:
    enum class Access : std::uint8_t {
        public_fields,
        private_fields,
        /// The table is not an entity or the state, but a message that the game has built.
        all_fields,
    };

    /// Stands for a client that owns nothing.
    static constexpr std::int64_t anybody = 0;

    /// `access` applies to the value itself. Within it, an entity, the room's state, and any table in those that has an
    /// `owner` each give access by their own owner.
    PrivacyFilter(lua_State* L, const Privacy& privacy, std::int64_t player, Access access)
        : L_(L), privacy_(privacy), player_(player), access_{access} {}

    void enter(int table, int fields, int depth) override {
        Access& access = access_[depth + 1] = access_[depth];
        if (access == Access::public_fields) return;
        const bool is_root = privacy_.is_entity_or_state(L_, table);
        if (!is_root && access == Access::all_fields) return;
        const std::optional<std::int64_t> owner = privacy_.positions->owner_of(fields);
        if (is_root || owner)
            access = player_ != anybody && owner == player_ ? Access::private_fields : Access::public_fields;
    }

    bool omits(std::string_view name, int depth) override {
        const Access access = access_[depth + 1];
        if (access == Access::all_fields) return false;
        if (!stays_on_server(name) && (access == Access::private_fields || !privacy_.is_private(name))) return false;
        has_omitted_ = true;
        return true;
    }

    bool has_omitted() const { return has_omitted_; }

private:
    lua_State* L_;
    Privacy privacy_;
    std::int64_t player_;
    /// The initial access, and then that of each table being read.
    std::array<Access, wire::max_value_depth + 1> access_;
    bool has_omitted_ = false;
};

}  // namespace skyloom::rooms
