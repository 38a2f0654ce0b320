// The text of an `error` message that stands for a refusal: an answer of "no" with a code, which is no fault.
// It starts with a zero byte. Other failures are C strings or start with words of ours, so they cannot forge one.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace skyloom {

struct Refusal {
    static bool is_in(std::string_view failure) { return failure.starts_with('\0'); }
    /// Nothing for any other failure.
    static std::optional<Refusal> read(std::string_view failure);

    std::string to_failure() const;

    /// Both are UTF-8.
    std::string code;
    std::string message;
};

/// The text of any `error` message, for a person to read.
std::string readable_failure(std::string_view failure);

}  // namespace skyloom
