#include "services/wire/value.h"

#include <algorithm>
#include <cctype>

namespace skyloom::wire {

namespace {

/// A key may be a player's text and a path goes to the log, so it is cut short and kept on one line.
std::string step_to(std::string_view key) {
    constexpr std::size_t longest = 40;
    const auto in_word = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
    if (!key.empty() && key.size() <= longest && std::all_of(key.begin(), key.end(), in_word) && key.front() > '9') {
        return fmt::format(".{}", key);
    }
    std::string step = "[\"";
    for (const unsigned char byte : key.substr(0, longest)) {
        const bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
        step += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
    }
    return step + (key.size() > longest ? "...\"]" : "\"]");
}

}  // namespace

void ValueError::prepend_key(const Item& key) {
    switch (key.tag) {
        case Tag::string: path_.insert(0, step_to(key.string)); break;
        case Tag::integer: path_.insert(0, fmt::format("[{}]", key.integer)); break;
        case Tag::real: path_.insert(0, fmt::format("[{}]", key.real)); break;
        default: path_.insert(0, fmt::format("[{}]", key.tag == Tag::yes));
    }
}

std::string ValueError::describe(std::string_view root) const { return fmt::format("{}{} {}", root, path_, fault_); }

void ValueReader::damaged() { throw Error("the stored value is damaged"); }

}  // namespace skyloom::wire
