#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string_view>

namespace skyloom::wire {

/// The forms of a state frame in docs/protocol.md.
enum class FrameFormat : std::uint8_t { json, binary };

/// The start of a state frame, with its number. The connection's node assigns the number, while the body may come
/// from a room on another node.
class FrameHead {
public:
    static constexpr char binary_mark = 1;

    FrameHead(FrameFormat format, std::int64_t number) {
        char* end = bytes_.data();
        if (format == FrameFormat::json) {
            end = std::ranges::copy(std::string_view(R"({"push":"sys.state","data":{"frame":)"), end).out;
            end = std::to_chars(end, bytes_.data() + bytes_.size(), number).ptr;
        } else {
            *end++ = binary_mark;
            for (; number >= 0x80; number /= 0x80) *end++ = static_cast<char>(number % 0x80 + 0x80);
            *end++ = static_cast<char>(number);
        }
        size_ = static_cast<std::size_t>(end - bytes_.data());
    }

    std::string_view bytes() const { return {bytes_.data(), size_}; }

private:
    std::array<char, 64> bytes_{};
    std::size_t size_;
};

}  // namespace skyloom::wire
