#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace skyloom {

/// A failure whose text is for the user: what failed, with which value, and what to do.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The system's text for an `errno`.
inline std::string describe_error(int error) { return std::generic_category().message(error); }

}  // namespace skyloom
