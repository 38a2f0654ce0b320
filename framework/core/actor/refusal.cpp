#include "framework/core/actor/refusal.h"

#include <fmt/core.h>

#include "framework/core/text/utf8.h"

namespace skyloom {

namespace {

/// It never occurs in UTF-8.
constexpr char end_of_code = '\xff';

}  // namespace

// Another node may have cut the text short, even within a character.
std::optional<Refusal> Refusal::read(std::string_view failure) {
    const std::size_t end = is_in(failure) ? failure.find(end_of_code) : std::string_view::npos;
    if (end == std::string_view::npos) return std::nullopt;
    return Refusal{as_utf8(failure.substr(1, end - 1)), as_utf8(failure.substr(end + 1))};
}

std::string Refusal::to_failure() const { return '\0' + code + end_of_code + message; }

std::string readable_failure(std::string_view failure) {
    const auto refusal = Refusal::read(failure);
    return refusal ? fmt::format("refused with {}: {}", refusal->code, refusal->message) : std::string(failure);
}

}  // namespace skyloom
