#pragma once

#include <string_view>

namespace skyloom::wire {

/// Whether two encoded values are equal, in whatever order their maps have their keys.
bool same_value(std::string_view one, std::string_view other);

}  // namespace skyloom::wire
