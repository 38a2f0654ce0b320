// The changes to a stored table, as bytes: steps that start in that table, and return to it. So two lists of changes
// are joined by putting one after the other. Databases hold these bytes, so a step never changes its number.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace skyloom::wire {

/// The first byte of each step. Keys and values are those of value.h.
enum class Step : std::uint8_t {
    set = 1,    ///< A key and a value. Nil removes the key.
    enter = 2,  ///< A key. The steps until the matching `leave` apply to the table there.
    leave = 3,
    mark = 4,  ///< Marks the table as an array.
    unmark = 5,
};

/// Returns the table in `value`, with the changes made. Throws if either is damaged, or they do not fit each other.
std::string apply_changes(std::string_view value, std::string_view changes);

/// Returns changes that have the same result, without each step that sets a scalar which a later one replaces.
std::string compact_changes(std::string_view changes);

}  // namespace skyloom::wire
