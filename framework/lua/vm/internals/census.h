// Finds and replaces objects of a state by going through the collector's lists, which costs far less than following
// references. Those lists have garbage too. Arguments that are `int` are stack indexes, and a mark may be nil.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <lua.hpp>

namespace skyloom::lua {

/// Pushes a *mark*, which divides the objects that were made before it from those made after. It can raise.
void push_mark(lua_State* L);

/// Pushes the Lua functions from before the mark whose source is a key of `sources`, as lists by their `identity_of`.
/// Then it pushes those that a waiting coroutine is in: true for each, or "loop" if the wait is in an open loop. It
/// throws but does not raise.
void push_closures(lua_State* L, int sources, int mark);

/// Pushes, for each key of `objects`, a list of what holds it from before the mark. A journal's tables and the running
/// coroutine are left out. It throws but does not raise.
void push_holders(lua_State* L, int objects, int mark);

/// In the objects between two marks, replaces each key of `swaps` with its value, or with nil if that is `swaps`
/// itself. A journal's tables are left out. It throws but does not raise.
void swap_references(lua_State* L, int swaps, int since, int until);

/// The objects that a state has made since a mark. It is valid until the collector runs. That state's thread only.
class Made {
public:
    Made(lua_State* L, int mark);

    bool has(lua_State* L, int index) const { return find(L, index) != nullptr; }
    /// A *private* table has one holder and no metatable, and its only objects are fields that are private or frozen.
    bool is_private(lua_State* L, int index) const {
        const Entry* entry = find(L, index);
        return entry != nullptr && entry->is_private;
    }

private:
    struct Entry {
        const void* holder = nullptr;
        bool is_private = false;
    };

    const Entry* find(lua_State* L, int index) const;
    void make_public(const void* object);

    boost::unordered_flat_map<const void*, Entry> entries_;
};

}  // namespace skyloom::lua
