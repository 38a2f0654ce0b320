#include "framework/core/log/log_line.h"

#include <fmt/chrono.h>

#include <array>
#include <tuple>

#include "framework/core/text/json_string.h"

namespace skyloom {

namespace {

struct Control {
    std::size_t size = 0;
    unsigned point = 0;
};

/// The first character of `text`, if it breaks a line, controls a terminal or reverses the text's direction. Bytes that
/// are not UTF-8 do none of that, and may be text in another encoding.
Control control_at_start(std::string_view text) {
    const auto byte = [text](std::size_t at) -> unsigned {
        return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U;
    };
    if ((byte(0) < ' ' && byte(0) != '\t') || byte(0) == 0x7f) return {1, byte(0)};
    if (byte(0) == 0xc2 && byte(1) >= 0x80 && byte(1) <= 0x9f) return {2, byte(1)};
    if (byte(0) != 0xe2) return {};
    if (byte(1) == 0x80 && byte(2) >= 0xa8 && byte(2) <= 0xae) return {3, 0x2028 + byte(2) - 0xa8};
    if (byte(1) == 0x81 && byte(2) >= 0xa6 && byte(2) <= 0xa9) return {3, 0x2066 + byte(2) - 0xa6};
    return {};
}

/// `replace` is given each such character and the text after it.
void append_replacing_controls(std::string& out, std::string_view text, const auto& replace) {
    std::size_t written = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] >= ' ' && text[at] <= '~') continue;
        const Control control = control_at_start(text.substr(at));
        if (control.size == 0) continue;
        out.append(text, written, at - written);
        written = at + control.size;
        out += replace(control.point, text.substr(written));
    }
    out.append(text, written);
}

std::string control_as_text(unsigned point, std::string_view rest) {
    if (point == '\n') return rest.starts_with('\t') || rest.starts_with("stack traceback:\n\t") ? "\n" : "\n\t";
    if (point == '\r') return "\\r";
    return point < 0x80 ? fmt::format("\\x{:02x}", point) : fmt::format("\\u{{{:x}}}", point);
}

std::string control_as_json(unsigned point, std::string_view /*rest*/) { return fmt::format("\\u{:04x}", point); }

}  // namespace

std::string_view name_of(LogLevel level) {
    static constexpr auto names = std::to_array<std::string_view>({"debug", "info", "warn", "error"});
    return names.at(static_cast<std::size_t>(level));
}

LogLine read_log_line(const Message& message, WallTime time) {
    LogLine line{.time = time, .source = message.source, .text = message.bytes()};
    if (const auto* details = dynamic_cast<const LogDetails*>(message.receipt.get())) {
        line.level = details->level;
        if (details->message) line.message = *details->message;
        line.fields = details->fields;
    }
    return line;
}

std::string as_log_text(std::string_view text) {
    std::string safe;
    append_replacing_controls(safe, text, control_as_text);
    return safe;
}

void append_as_text(std::string& out, const LogLine& line, bool with_time) {
    if (with_time) {
        fmt::format_to(std::back_inserter(out), "{:%d/%m/%y %H:%M:%S}.{:02} ",
                       fmt::localtime(std::chrono::system_clock::to_time_t(line.time)),
                       line.time.time_since_epoch() / Milliseconds(10) % 100);
    }
    fmt::format_to(std::back_inserter(out), "[{}] ", to_text(line.source));
    append_replacing_controls(out, line.text, control_as_text);
    out += '\n';
}

void append_as_json(std::string& out, const LogLine& line) {
    fmt::format_to(std::back_inserter(out), R"({{"time":"{:%FT%T}.{:03}Z","level":"{}","service":"{}","message":)",
                   fmt::gmtime(std::chrono::system_clock::to_time_t(line.time)),
                   line.time.time_since_epoch() / Milliseconds(1) % 1000, name_of(line.level), to_text(line.source));
    std::string values;
    std::ignore = append_json_string(values, as_utf8(line.message));
    if (!line.fields.empty()) values.append(R"(,"fields":)").append(line.fields);
    // JSON lets a string hold the controls from U+007F up as they are, and some readers end a line at those.
    append_replacing_controls(out, values, control_as_json);
    out += "}\n";
}

}  // namespace skyloom
