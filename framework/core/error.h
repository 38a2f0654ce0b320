#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace skyloom {

/// A failure whose text is for the user: what failed, with which value, and what to do.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace skyloom
