#pragma once

#include <lua.hpp>
#include <string>

namespace skyloom::wire {

struct Changes {
    /// The steps of changes.h, or a whole value.
    std::string bytes;
    bool is_whole = false;
};

/// Encodes what has changed in the field that the journal at `index` watches, or all of it if it has been replaced.
/// Throws a `ValueError`, with the path from that field. It raises only if the argument is no journal.
Changes changes_at(lua_State* L, int index);

}  // namespace skyloom::wire
