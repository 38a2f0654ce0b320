#pragma once

#include <cstdint>

#include "framework/lua/vm/internals/lua_headers.h"

namespace skyloom::lua {

/// The last step of a shortest path from the root to a frozen table. By these an update finds the table's successor.
struct Place {
    /// Other slots number the parent's array and then its nodes.
    static constexpr std::uint32_t metatable = UINT32_MAX;

    /// Null for the root. No collector lists a frozen table, so its `gclist` is free for this.
    static Place* of(const Table& frozen) { return reinterpret_cast<Place*>(frozen.gclist); }

    /// Whether a cycle of tables leads to this one. A frozen table has no owner, so that word is free for this.
    static bool is_in_cycle(const Table& frozen) { return frozen.owner != nullptr; }

    /// Not for a metatable's place.
    TValue key() const {
        TValue key;
        if (slot < parent->alimit) {
            setivalue(&key, lua_Integer{slot} + 1);
        } else {
            getnodekey(static_cast<lua_State*>(nullptr), &key, &parent->node[slot - parent->alimit]);
        }
        return key;
    }

    const Table* parent;
    std::uint32_t slot;
    std::uint32_t depth = of(*parent) != nullptr ? of(*parent)->depth + 1 : 0;
    /// That of another path which is as short.
    Place* next = nullptr;
};

}  // namespace skyloom::lua
