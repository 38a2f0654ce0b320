#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string_view>

namespace skyloom::wire {

/// The start of a state frame, with its number. The connection's node assigns the number, while the body may come
/// from a room on another node.
class FrameHead {
public:
    explicit FrameHead(std::int64_t number) {
        constexpr std::string_view start = R"({"push":"sys.state","data":{"frame":)";
        char* digits = std::ranges::copy(start, text_.data()).out;
        size_ = static_cast<std::size_t>(std::to_chars(digits, text_.data() + text_.size(), number).ptr - text_.data());
    }

    std::string_view text() const { return {text_.data(), size_}; }

private:
    std::array<char, 64> text_{};
    std::size_t size_;
};

}  // namespace skyloom::wire
