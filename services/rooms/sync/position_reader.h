#pragma once

#include <lua.hpp>

#include "services/rooms/sync/grid.h"

namespace skyloom::rooms {

/// Reads the places and the owners of Lua tables, without raising. One thread.
class PositionReader {
public:
    /// Leaves the names that it needs on the stack. It can raise.
    explicit PositionReader(lua_State* L);

    /// Nothing unless the value at that absolute index is a table whose `x` and `y` are finite numbers.
    std::optional<Point> point_of(int table) const;
    std::optional<Point> focus_of(int player) const;
    std::optional<double> view_of(int player) const;
    /// Nothing unless the table's `owner` is a number.
    std::optional<std::int64_t> owner_of(int table) const;

private:
    enum Name : int { x, y, focus, view, owner };

    std::optional<double> number_in(int table, Name name) const;

    lua_State* L_;
    int names_;
};

}  // namespace skyloom::rooms
