// A frozen table records where it was first found: the parent in `gclist`, and the parent's slot in `u.place`.
#pragma once

#include <cstdint>

#include "framework/lua/vm/internals/lua_headers.h"

namespace skyloom::lua {

/// Other places number the array's slots and then the nodes.
constexpr std::size_t metatable_place = SIZE_MAX;

inline Table* parent_of(const Table& frozen) { return reinterpret_cast<Table*>(frozen.gclist); }

inline TValue key_at(const Table& frozen, std::size_t place) {
    TValue key;
    if (place < frozen.alimit) {
        setivalue(&key, static_cast<lua_Integer>(place) + 1);
    } else {
        getnodekey(static_cast<lua_State*>(nullptr), &key, &frozen.node[place - frozen.alimit]);
    }
    return key;
}

}  // namespace skyloom::lua
