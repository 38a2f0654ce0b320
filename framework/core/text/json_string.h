#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "framework/core/text/utf8.h"

namespace skyloom {

/// Appends `string` in quotes, with JSON's escapes. False if it is not UTF-8, and so not JSON.
[[nodiscard]] inline bool append_json_string(std::string& text, std::string_view string) {
    text += '"';
    unsigned all_bits = 0;
    std::size_t written = 0;
    for (std::size_t at = 0; at < string.size(); ++at) {
        const auto byte = static_cast<unsigned char>(string[at]);
        all_bits |= byte;
        if (byte >= ' ' && byte != '"' && byte != '\\') continue;
        text.append(string, written, at - written);
        written = at + 1;
        if (byte >= ' ') {
            text += {'\\', string[at]};
        } else if (byte == '\n' || byte == '\t') {
            text += byte == '\n' ? "\\n" : "\\t";
        } else {
            text += fmt::format("\\u{:04x}", byte);
        }
    }
    text.append(string, written) += '"';
    return all_bits < 0x80 || is_utf8(string);
}

}  // namespace skyloom
