#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <string>
#include <string_view>

namespace skyloom {

struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
};

/// A hash map by text, in which `find` takes a view and allocates nothing. An insertion may move its values.
template <typename Value>
using TextMap = boost::unordered_flat_map<std::string, Value, TextHash, std::equal_to<>>;

}  // namespace skyloom
