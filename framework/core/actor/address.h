#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace skyloom {

/// Identifies a service. The top byte is the node's `harbor`. The rest counts up, and wraps around those in use.
enum class Address : std::uint32_t { none = 0 };

/// Ties a reply to its request. The caller picks it; 0 asks for no reply.
using Session = std::int32_t;

/// Where the reply to a request goes.
struct Caller {
    Address address = Address::none;
    Session session = 0;
};

/// Formats it as ":0000002a".
std::string to_text(Address address);

/// Reads a colon and hexadecimal digits.
std::optional<Address> parse_address(std::string_view text);

}  // namespace skyloom
