// Which fields of a room's tables a client may get.
#pragma once

#include <array>
#include <span>

#include "services/rooms/sync/position_reader.h"
#include "services/wire/lua_value.h"
#include "services/wire/value.h"

namespace skyloom::rooms {

inline bool stays_on_server(std::string_view name) { return name.starts_with('_'); }

/// What a room hides, and how its tables are told from others. Valid during one call from Lua.
struct Secrets {
    std::span<const std::string> private_names;
    const PositionReader* positions;
    /// The absolute index of a table whose keys are all the entities, removed ones too.
    int spawned;
    /// That of `room.state`.
    int state;
};

/// Hides from one player what it may not see of one value, at any depth. One thread.
class Secrecy final : public wire::FieldFilter {
public:
    enum class Access : std::uint8_t {
        public_fields,
        private_fields,
        /// The table is none of the room's, but a message that the game has put together.
        all_fields,
    };

    /// Stands for a client that owns nothing.
    static constexpr std::int64_t anybody = 0;

    /// `access` is what `player` has around the value. An entity within it, the room's state, and a table of theirs
    /// that names an `owner` each go by their own owner.
    Secrecy(lua_State* L, const Secrets& secrets, std::int64_t player, Access access)
        : L_(L), secrets_(secrets), player_(player), access_{access} {}

    void enter(int table, int fields, int depth) override;
    bool omits(std::string_view name, int depth) override;

    bool has_omitted() const { return has_omitted_; }
    bool has_omitted_private() const { return has_omitted_private_; }

private:
    bool is_entity_or_state(int table) const;

    lua_State* L_;
    Secrets secrets_;
    std::int64_t player_;
    /// Around the value, and then in each open table.
    std::array<Access, wire::max_value_depth + 1> access_;
    bool has_omitted_ = false;
    bool has_omitted_private_ = false;
};

}  // namespace skyloom::rooms
