#include "services/wire/same_value.h"

#include <algorithm>
#include <vector>

#include "services/wire/value.h"

namespace skyloom::wire {

namespace {

/// The bytes of a key, and those of its value.
using MapEntry = std::pair<std::string_view, std::string_view>;

bool is_at_end_of_table(const ValueReader& reader) { return reader.rest().starts_with(static_cast<char>(Tag::end)); }

/// For a table, returns only the tag.
std::string_view next_item_bytes(ValueReader& reader) {
    const std::string_view start = reader.rest();
    reader.next();
    return start.substr(0, start.size() - reader.rest().size());
}

std::string_view next_value_bytes(ValueReader& reader) {
    const std::string_view start = reader.rest();
    reader.skip_contents(reader.next());
    return start.substr(0, start.size() - reader.rest().size());
}

/// Reads to the end of a map, of which `key` has just been read.
std::vector<MapEntry> sorted_entries(std::string_view key, ValueReader& reader) {
    std::vector<MapEntry> entries;
    for (; key.front() != static_cast<char>(Tag::end); key = next_item_bytes(reader)) {
        entries.emplace_back(key, next_value_bytes(reader));
    }
    std::ranges::sort(entries, {}, &MapEntry::first);
    return entries;
}

bool same_next_value(ValueReader& one, ValueReader& other) {
    const std::string_view bytes = next_item_bytes(one);
    if (bytes != next_item_bytes(other)) return false;
    const Item item{.tag = static_cast<Tag>(bytes.front())};
    if (!item.is_table()) return true;
    while (!is_at_end_of_table(one)) {
        if (!item.is_list()) {
            const std::string_view key = next_item_bytes(one);
            if (const std::string_view other_key = next_item_bytes(other); key != other_key) {
                const auto same = [](const MapEntry& a, const MapEntry& b) {
                    return a.first == b.first && same_value(a.second, b.second);
                };
                return std::ranges::equal(sorted_entries(key, one), sorted_entries(other_key, other), same);
            }
        }
        if (!same_next_value(one, other)) return false;
    }
    return next_item_bytes(one) == next_item_bytes(other);
}

}  // namespace

bool same_value(std::string_view one, std::string_view other) {
    if (one.size() != other.size()) return false;
    ValueReader first(one);
    ValueReader second(other);
    return one == other || same_next_value(first, second);
}

}  // namespace skyloom::wire
