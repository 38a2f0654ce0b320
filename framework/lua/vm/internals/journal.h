#pragma once

#include <cstddef>
#include <lua.hpp>

struct Table;
struct TValue;
struct Udata;

namespace skyloom::lua {

/// The writes to a set of watched tables: for each the table, the key and the old value. A table that is stored in a
/// watched table is watched from then on, with all below it. A write that fails for lack of memory changes nothing.
///
/// This is a handle on a userdata, which lives as long as any of its tables. The entries are in an ordinary table, so
/// the collector sees them. Each function can raise. That state's thread only.
class Journal {
public:
    static Journal push_new(lua_State* L);
    /// Raises unless the argument at `index` is a journal.
    static Journal at(lua_State* L, int index);

    /// Watches the table at `index`, and the tables among its values at any depth, except frozen ones. If one of them
    /// has another journal, it raises and watches none.
    void watch(int index);

    std::size_t size() const;
    /// Pushes the table, key and old value of an entry, counted from 0. A nil key stands for the metatable.
    void push_entry(std::size_t entry) const;
    /// Undoes the latest writes, until `size` remain. Putting a removed key back can allocate. If that fails, the
    /// entries that are left are still right, and it can be called again.
    void undo(std::size_t size);
    void clear();

    /// For the hook: notes a write to one of its tables, and does it. With no key, it only notes the metatable.
    static void write(lua_State* L, Table& table, const TValue* key, const TValue& value);

private:
    struct Fields;

    Journal(lua_State* L, Udata& userdata) : L_(L), userdata_(userdata) {}

    Fields& fields() const;
    Table& entries() const;
    void adopt(Table& table);
    void reserve_entry();
    void append(Table& table, const TValue& key, const TValue& old);

    lua_State* L_;
    Udata& userdata_;
};

}  // namespace skyloom::lua
