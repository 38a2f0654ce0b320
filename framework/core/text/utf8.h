#pragma once

#include <string>
#include <string_view>

namespace skyloom {

/// Overlong forms, surrogates and what lies past U+10FFFF are not.
bool is_utf8(std::string_view text);

/// With U+FFFD in the place of each byte that is no part of a valid character.
std::string as_utf8(std::string_view text);

inline bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

}  // namespace skyloom
