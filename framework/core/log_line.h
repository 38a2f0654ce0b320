#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "framework/core/address.h"
#include "framework/core/clock.h"

namespace skyloom {

enum class LogLevel : std::uint8_t { debug, info, warn, error };

/// One entry of the log. Its views are into the message that brought it.
struct LogLine {
    WallTime time;
    Address source = Address::none;
    LogLevel level = LogLevel::info;
    /// All of it, as the text format shows it.
    std::string_view text;
    /// For the JSON format: the text without its level and fields, and those fields as a JSON object, or nothing.
    std::string_view message = text;
    std::string_view fields;
};

std::string_view name_of(LogLevel level);

/// `skyloom.log` starts a line with its level. Any other is judged by the marks of the node's own complaints.
LogLevel level_of(std::string_view text);

void append_as_text(std::string& out, const LogLine& line, bool with_time);
/// One line of valid JSON, whatever bytes the text has.
void append_as_json(std::string& out, const LogLine& line);

}  // namespace skyloom
