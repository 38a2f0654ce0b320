#include "framework/core/log_line.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>

namespace skyloom {

namespace {

/// The length of the character of several bytes that `text` starts with, or 0 if that is not UTF-8.
std::size_t character_length(std::string_view text) {
    const auto byte = [text](std::size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
    const unsigned lead = byte(0);
    if (lead < 0xC2 || lead > 0xF4) return 0;
    // These rule out overlong forms, surrogates, and what lies past U+10FFFF.
    const unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (byte(1) < least || byte(1) > most) return 0;
    const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    for (std::size_t at = 2; at < length; ++at) {
        if ((byte(at) & 0xC0U) != 0x80) return 0;
    }
    return length;
}

void append_escaped(std::string& out, std::string_view text) {
    while (!text.empty()) {
        const auto byte = static_cast<unsigned char>(text.front());
        const std::size_t length = byte < 0x80 ? 1 : character_length(text);
        if (byte == '"' || byte == '\\') out += '\\';
        if (byte == '\n' || byte == '\t') {
            out += byte == '\n' ? "\\n" : "\\t";
        } else if (byte < ' ' || byte == 0x7F) {
            fmt::format_to(std::back_inserter(out), "\\u{:04x}", byte);
        } else {
            out += length == 0 ? "\\ufffd" : text.substr(0, length);
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
}

}  // namespace

std::string_view name_of(LogLevel level) {
    static constexpr auto names = std::to_array<std::string_view>({"debug", "info", "warn", "error"});
    return names.at(static_cast<std::size_t>(level));
}

LogLevel level_of(std::string_view text) {
    static constexpr auto warnings = std::to_array<std::string_view>(
        {"WARN ", "May overload, ", "Memory warning ", "Maybe forgot response ", "a call from ", "cannot "});
    const auto has = [text](std::string_view part) { return text.find(part) != std::string_view::npos; };
    if (text.starts_with("DEBUG ")) return LogLevel::debug;
    if (text.starts_with("INFO ")) return LogLevel::info;
    if (text.starts_with("ERROR ") || has("\nstack traceback:")) return LogLevel::error;
    const bool warns = std::ranges::any_of(warnings, [text](auto start) { return text.starts_with(start); });
    return warns || has(": it has been on one message for ") ? LogLevel::warn : LogLevel::info;
}

void append_as_text(std::string& out, const LogLine& line, bool with_time) {
    if (with_time) {
        fmt::format_to(std::back_inserter(out), "{:%d/%m/%y %H:%M:%S}.{:02} ",
                       fmt::localtime(std::chrono::system_clock::to_time_t(line.time)),
                       line.time.time_since_epoch() / Milliseconds(10) % 100);
    }
    fmt::format_to(std::back_inserter(out), "[{}] {}\n", to_text(line.source), line.text);
}

void append_as_json(std::string& out, const LogLine& line) {
    fmt::format_to(std::back_inserter(out), R"({{"time":"{:%FT%T}.{:03}Z","level":"{}","service":"{}","message":")",
                   fmt::gmtime(std::chrono::system_clock::to_time_t(line.time)),
                   line.time.time_since_epoch() / Milliseconds(1) % 1000, name_of(line.level), to_text(line.source));
    append_escaped(out, line.message);
    out += '"';
    if (!line.fields.empty()) out.append(R"(,"fields":)").append(line.fields);
    out += "}\n";
}

}  // namespace skyloom
