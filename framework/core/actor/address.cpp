#include "framework/core/actor/address.h"

#include <fmt/core.h>

#include <charconv>

namespace skyloom {

std::string to_text(Address address) { return fmt::format(":{:08x}", static_cast<std::uint32_t>(address)); }

std::optional<Address> parse_address(std::string_view text) {
    if (!text.starts_with(':')) return std::nullopt;
    std::uint32_t number = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + 1, end, number, 16);
    if (error != std::errc() || stop != end) return std::nullopt;
    return Address{number};
}

}  // namespace skyloom
