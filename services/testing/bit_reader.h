#pragma once

#include "framework/core/text/error.h"
#include "framework/core/text/utf8.h"
#include "services/wire/binary_frame.h"

namespace skyloom::testing {

/// Reads what a `wire::BitWriter` has written, from bytes that outlive it. It throws an `Error` at damage. One thread.
class BitReader {
public:
    explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

    static void expect(bool holds, const char* fault) {
        if (!holds) throw Error("a state frame is damaged: {}", fault);
    }

    std::size_t bits_left() const { return 8 * bytes_.size() - place_; }

    bool flag() {
        expect(bits_left() > 0, "it ends too soon");
        const std::size_t place = place_++;
        return (static_cast<unsigned char>(bytes_[place / 8]) >> (7 - place % 8) & 1U) != 0;
    }

    std::uint64_t bits(std::size_t width) {
        std::uint64_t value = 0;
        for (; width > 0; --width) value = value << 1U | (flag() ? 1U : 0U);
        return value;
    }

    std::int64_t count() {
        unsigned zeros = 0;
        while (!flag()) expect(++zeros <= 52, "a count is too long");
        return static_cast<std::int64_t>((std::uint64_t{1} << zeros) - 1 + bits(zeros));
    }

    /// A count of things that each take at least a bit.
    std::size_t length() {
        const auto length = static_cast<std::size_t>(count());
        expect(length <= bits_left(), "it ends too soon");
        return length;
    }

    std::int64_t delta() {
        const std::int64_t zigzag = count();
        return zigzag % 2 == 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    }

    std::int64_t integer() {
        const auto width = static_cast<std::size_t>(count());
        expect(width <= 64, "an integer is too long");
        if (width == 0) return 0;
        const bool is_negative = flag();
        const std::uint64_t magnitude = std::uint64_t{1} << (width - 1) | bits(width - 1);
        return static_cast<std::int64_t>(is_negative ? 0 - magnitude : magnitude);
    }

    std::string text() {
        std::string text(length(), '\0');
        for (char& byte : text) byte = static_cast<char>(bits(8));
        expect(is_utf8(text), "a text is not UTF-8");
        return text;
    }

private:
    std::string_view bytes_;
    std::size_t place_ = 0;
};

}  // namespace skyloom::testing
