#pragma once

#include <cstddef>
#include <lua.hpp>

struct Table;
struct TValue;
struct Udata;

namespace skyloom::lua {

/// What a state stamps on each table that it makes: a number for each run of a handler, odd if that run is a unit.
using Age = std::size_t;
/// The age of whatever belongs to modules.
constexpr Age no_age = 0;
Age& age_of(lua_State* L);

/// Is told what has changed, from the holder down. Arguments are absolute indexes. It may throw, but not raise.
class ChangeVisitor {
public:
    virtual ~ChangeVisitor() = default;

    /// The calls until the matching `leave` are about the table at that key.
    virtual void enter(int key) = 0;
    virtual void leave() = 0;
    virtual void set(int key, int value) = 0;
    virtual void set_metatable(int table) = 0;
};

/// The writes to one field of a table, the holder, and to the watched tables below that field: for each the table, the
/// key and the old value. A write that fails for lack of memory changes nothing.
///
/// A table that enters is watched from then on, with all below it. It is copied first, unless it has the present age.
/// While the age is a unit's, only the journal which that unit has begun can be written to.
///
/// This is a handle on a userdata, which lives as long as any of its tables. The entries are in an ordinary table, so
/// the collector sees them. Each function can raise, unless it says otherwise. That state's thread only.
class Journal {
public:
    /// The arguments are the holder, the key of a field that it lacks, and a table of strays. At a first write outside
    /// a unit, the holder becomes a key of that table, and `on_stray` is called.
    static Journal push_new(lua_State* L, int holder, int key, int strays, void (*on_stray)(lua_State*));
    /// Raises unless the argument at `index` is a journal.
    static Journal at(lua_State* L, int index);

    /// `no_age` ends the unit.
    void set_unit(Age age);
    /// A write to a closed journal's tables raises.
    void set_closed(bool is_closed);

    /// Repeated writes to a key may share an entry.
    std::size_t size() const;
    /// Returns a size to which `undo` can go back.
    std::size_t savepoint();
    /// Undoes the latest writes, until `size` remain. Putting a removed key back can allocate. If that fails, the
    /// entries that are left are still right, and it can be called again.
    void undo(std::size_t size);

    /// Visits each key that has been written, once for each path to it. The visitor must throw at a value that
    /// contains itself. It does not raise.
    void describe(ChangeVisitor& visitor);
    /// Keeps the writes, drops the entries, and stops watching the tables that have left. Returns false, and does
    /// nothing, if there are entries that have not been described and may hold a cycle. It does not raise.
    bool accept(bool has_no_cycle = false) noexcept;  // NOLINT(bugprone-exception-escape)

    /// For the hook: notes a write to one of its tables, and does it. With no key, it only notes the metatable.
    static void write(lua_State* L, Table& table, const TValue* key, const TValue& value);

    struct Fields;

private:
    Journal(lua_State* L, Udata& userdata) : L_(L), userdata_(userdata) {}

    Fields& fields() const;
    void check_writer();
    void reserve_entry();
    void merge_entries() noexcept;  // NOLINT(bugprone-exception-escape)
    void append(Table& table, const TValue& key, const TValue& old);

    lua_State* L_;
    Udata& userdata_;
};

}  // namespace skyloom::lua
