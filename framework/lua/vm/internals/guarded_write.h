// What the owners of watched tables share, since each does the write that it is told of.
#pragma once

#include <cstdint>

#include "framework/lua/vm/internals/lua_headers.h"

namespace skyloom::lua {

/// In place of a journal's hint, these mark the tables that a `WriteLog` watches, and its own lists.
enum class LogMark : std::uint16_t { watched = 0xFFFF, list = 0xFFFE };

inline bool has_mark(const Table& table, LogMark mark) {
    return isguarded(&table) && table.age >> OWNERBITS == static_cast<std::size_t>(mark) &&
           ownerof(&table)->tt == LUA_VUSERDATA;
}

inline bool is_logged(const Table& table) { return has_mark(table, LogMark::watched); }

/// A player's state holds no code, but an entity may.
inline bool is_closed_to_reloads(const Table& table) { return isguarded(&table) && !is_logged(table); }

/// Stricter than `rawequal`: 1 is not 1.0, and 0.0 is not -0.0.
inline bool is_identical(const TValue& one, const TValue& other) {
    if (rawtt(&one) != rawtt(&other)) return false;
    return ttisnil(&one) || ttisboolean(&one) || one.value_.i == other.value_.i;
}

/// The key as a table holds it: 1 for 1.0.
inline TValue normalized(TValue key) {
    if (lua_Integer whole = 0; ttisfloat(&key) && luaV_flttointeger(fltvalue(&key), &whole, F2Ieq) != 0) {
        setivalue(&key, whole);
    }
    return key;
}

/// Leaves the hook out.
inline void store(lua_State* L, Table& table, const TValue& key, const TValue* slot, TValue value) {
    luaH_finishset(L, &table, &key, slot, &value);
    invalidateTMcache(&table);
    luaC_barrierback(L, as_object(&table), &value);
}

}  // namespace skyloom::lua
