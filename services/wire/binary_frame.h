// The constants and the codes of "Binary frames" in docs/protocol.md.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace skyloom::wire {

enum class FrameTag : std::uint8_t {
    no,
    yes,
    integer,
    real,
    text,
    array,
    object,
    removed,
    edited_object,
    edited_array
};
constexpr unsigned frame_tag_bits = 4;

/// The counts that start a key. Those from `first_name` up are names.
enum KeyCode : std::uint8_t { text_key, integer_key, first_name };
constexpr std::size_t name_limit = 4096;

/// A tracked field stays below this, so that all that a decoder computes is exact in a double.
constexpr std::int64_t max_steps = std::int64_t{1} << 45;
constexpr std::size_t max_skipped = 15;
constexpr std::array<double, 13> powers_of_ten{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12};

/// A stream of bits that is being written. One thread.
class BitWriter {
public:
    std::size_t size_in_bits() const { return 8 * bytes_.size() + used_; }

    void clear() {
        bytes_.clear();
        word_ = used_ = 0;
    }

    /// `value` has at most `width` bits, which are at most 64.
    void bits(std::uint64_t value, unsigned width) {
        if (used_ + width >= 64) return fill_word(value, width);
        word_ = word_ << width | value;
        used_ += width;
    }

    void flag(bool is_set) { bits(is_set ? 1 : 0, 1); }
    void tag(FrameTag tag) { bits(static_cast<std::uint64_t>(tag), frame_tag_bits); }

    void count(std::uint64_t count) {
        const auto width = static_cast<unsigned>(std::bit_width(count + 1));
        if (width <= 32) return bits(count + 1, 2 * width - 1);
        bits(0, width - 1);
        bits(count + 1, width);
    }

    void delta(std::int64_t delta) {
        count(static_cast<std::uint64_t>(delta) << 1U ^ static_cast<std::uint64_t>(delta >> 63));
    }

    void integer(std::int64_t integer) {
        const auto plain = static_cast<std::uint64_t>(integer);
        const std::uint64_t magnitude = integer < 0 ? 0 - plain : plain;
        const auto width = static_cast<unsigned>(std::bit_width(magnitude));
        count(width);
        // The sign takes the place of the leading one.
        if (width > 0) bits(integer < 0 ? magnitude : magnitude ^ std::bit_floor(magnitude), width);
    }

    void text(std::string_view text) {
        count(text.size());
        raw(text);
    }

    void append(const BitWriter& other) {
        if (!other.bytes_.empty()) raw(other.bytes_);
        bits(other.word_, other.used_);
    }

    /// Fills the last byte. Nothing more may be written until `clear`.
    std::string_view finish() {
        const std::size_t size = (size_in_bits() + 7) / 8;
        if (used_ > 0) bits(0, 64 - used_);
        return std::string_view(bytes_).substr(0, size);
    }

private:
    [[gnu::noinline]] void fill_word(std::uint64_t value, unsigned width) {
        const unsigned rest = used_ + width - 64;
        const std::uint64_t word = __builtin_bswap64((used_ == 0 ? 0 : word_ << (64 - used_)) | value >> rest);
        bytes_.append(reinterpret_cast<const char*>(&word), sizeof word);
        word_ = value & ((std::uint64_t{1} << rest) - 1);
        used_ = rest;
    }

    void raw(std::string_view bytes) {
        for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
            std::memcpy(&word, bytes.data(), sizeof word);
            bits(__builtin_bswap64(word), 64);
        }
        for (const char byte : bytes) bits(static_cast<unsigned char>(byte), 8);
    }

    std::string bytes_;
    /// The latest `used_` bits.
    std::uint64_t word_ = 0;
    unsigned used_ = 0;
};

}  // namespace skyloom::wire
