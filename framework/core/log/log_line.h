#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "framework/core/actor/message.h"
#include "framework/core/log/log_level.h"
#include "framework/core/scheduler/clock.h"

namespace skyloom {

/// Attached to a line's `text` message. A log service written for Skynet sees only the message's bytes.
struct LogDetails final : Receipt {
    explicit LogDetails(LogLevel given) : level(given) {}

    LogLevel level;
    /// As in `LogLine`.
    std::optional<std::string> message;
    std::string fields;
};

/// One entry of the log. Its views point into the message that carried it.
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

/// A `text` message with no details, as any service may send, is a line of level `info`.
LogLine read_log_line(const Message& message, WallTime time);

/// Returns text that cannot forge an entry or control a terminal. Continuation lines are indented, except for the
/// heading of a traceback, and other control characters are escaped.
std::string as_log_text(std::string_view text);

void append_as_text(std::string& out, const LogLine& line, bool with_time);
/// One line of valid JSON, whatever bytes the text has.
void append_as_json(std::string& out, const LogLine& line);

}  // namespace skyloom
