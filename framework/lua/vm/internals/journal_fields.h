// What the sources of `Journal` share.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>

#include "framework/lua/vm/internals/journal.h"
// After the others.
#include "framework/lua/vm/internals/lua_headers.h"

namespace skyloom::lua {

/// How often a table held another at the last `accept`, and the low bits of a slot in which it did. A slot is a place
/// in the array, or after those a node. Keys move between slots, so the hint must be checked.
struct Link {
    std::uint32_t count;
    std::uint16_t hint;
};

/// The links of the tables that are held more than once, by child and parent.
using SharedLinks = std::map<std::pair<Table*, Table*>, Link>;

struct Journal::Fields {
    const void* tag;
    void (*on_stray)(lua_State*);
    std::size_t size = 0;
    /// The latest savepoint. No entry is merged across it.
    std::size_t floor = 0;
    /// How many tables are in the list of newcomers, and how many of those came with a write that succeeded.
    std::size_t newcomers = 0;
    std::size_t adopted = 0;
    Age unit = no_age;
    bool is_closed = false;
    bool is_described = false;
    std::unique_ptr<SharedLinks> shared_links;
};

namespace journal {

/// The userdata's values. The newcomers are the tables that have been watched since the last `accept`.
enum Value : std::uint8_t { entries, newcomers, holder, field, strays, value_count };

constexpr unsigned slots_per_entry = 3;

inline Journal::Fields& fields_of(Udata& journal) { return *reinterpret_cast<Journal::Fields*>(getudatamem(&journal)); }
inline Table& table_of(Udata& journal, Value value) { return *hvalue(&journal.uv[value].uv); }

// A watched table that is held once is owned by its parent, with the link's hint. Any other is owned by the journal,
// with one of these in place of a hint. The holder is loose too.
enum Holding : std::uint16_t { loose, held_often };

inline std::uint16_t hint_of(const Table& table) { return static_cast<std::uint16_t>(table.age >> OWNERBITS); }
inline bool has_one_parent(const Table& table) { return ownerof(&table)->tt == LUA_VTABLE; }
inline bool is_loose(const Table& table) { return !has_one_parent(table) && hint_of(table) == loose; }

inline void set_owner(lua_State* L, Table& table, GCObject* owner, std::uint16_t hint) {
    table.age = reinterpret_cast<std::uintptr_t>(owner) | std::size_t{hint} << OWNERBITS;
    luaC_objbarrier(L, &table, owner);
}

/// For a watched table.
inline Udata& owning(const Table& table) {
    GCObject* owner = ownerof(&table);
    while (owner->tt == LUA_VTABLE) owner = ownerof(gco2t(owner));
    return *gco2u(owner);
}

struct Entry {
    TValue written;
    /// Nil stands for the metatable.
    TValue key;
    TValue old;

    Table* table() const { return hvalue(&written); }
};

static_assert(sizeof(Entry) == slots_per_entry * sizeof(TValue));

inline std::span<Entry> entries_of(Udata& journal) {
    return {reinterpret_cast<Entry*>(table_of(journal, entries).array), fields_of(journal).size};
}

using EntryList = boost::container::small_vector<const Entry*, 16>;

/// Returns the oldest entry for each key of each table, in the order of the tables' addresses.
EntryList first_writes(std::span<const Entry> all);

/// Returns what to store in place of the table: itself or a copy, now watched. It can raise.
Table& adopt(lua_State* L, Udata& journal, Table& table);
/// Stops watching the tables of an `adopt` that raised.
void drop_unfinished(lua_State* L, Udata& journal);

/// The running handler may still have the table, and store it again as its own.
inline void release(lua_State* L, Table& table) {
    resetbits(table.flags, BITGUARD);
    table.age = age_of(L);
}

}  // namespace journal

}  // namespace skyloom::lua
