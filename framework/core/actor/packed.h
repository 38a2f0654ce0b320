// The bytes of `skynet.pack`, without Lua: what a C++ service reads and writes to speak the "lua" protocol.
// Each value starts with a byte that holds a tag in its low three bits and a detail in the other five.
// A table is its array's length, that many values, keys and values in turn, and a nil.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "framework/core/actor/message.h"

namespace skyloom {

namespace packed {

enum Tag : unsigned { nil, boolean, number, pointer, short_string, long_string, table };
/// The details of a number.
enum Width : unsigned { zero = 0, byte = 1, word = 2, dword = 4, qword = 6, real = 8 };
constexpr unsigned max_detail = 31;

}  // namespace packed

/// Appends packed values to a buffer that starts on the stack. One thread.
class PackWriter {
public:
    PackWriter() = default;  // NOLINT(cppcoreguidelines-pro-type-member-init): `small_` is written before it is read
    PackWriter(const PackWriter&) = delete;
    PackWriter& operator=(const PackWriter&) = delete;

    PackWriter& nil() { return head(packed::nil, 0); }
    PackWriter& boolean(bool value) { return head(packed::boolean, value ? 1 : 0); }
    PackWriter& real(double value) { return head(packed::number, packed::real).put(value); }
    PackWriter& pointer(const void* value) { return head(packed::pointer, 0).put(value); }

    PackWriter& integer(std::int64_t value) {
        using namespace packed;
        if (value == 0) return head(number, zero);
        if (value > 0 && value <= UINT8_MAX) return head(number, byte).put(static_cast<std::uint8_t>(value));
        if (value > 0 && value <= UINT16_MAX) return head(number, word).put(static_cast<std::uint16_t>(value));
        if (value >= INT32_MIN && value <= INT32_MAX) return head(number, dword).put(static_cast<std::int32_t>(value));
        return head(number, qword).put(value);
    }

    PackWriter& string(std::string_view text) {
        if (text.size() <= packed::max_detail) {
            head(packed::short_string, static_cast<unsigned>(text.size()));
        } else if (text.size() <= UINT16_MAX) {
            head(packed::long_string, packed::word).put(static_cast<std::uint16_t>(text.size()));
        } else {
            head(packed::long_string, packed::dword).put(static_cast<std::uint32_t>(text.size()));
        }
        return raw(text);
    }

    /// Follow it with `array_size` values, any pairs, and `end_table`.
    PackWriter& begin_table(std::size_t array_size = 0) {
        if (array_size < packed::max_detail) return head(packed::table, static_cast<unsigned>(array_size));
        return head(packed::table, packed::max_detail).integer(static_cast<std::int64_t>(array_size));
    }

    PackWriter& end_table() { return nil(); }

    /// Appends bytes that are packed already.
    PackWriter& raw(std::string_view bytes) {
        if (static_cast<std::size_t>(limit_ - end_) < bytes.size()) grow(bytes.size());
        end_ += bytes.copy(end_, bytes.size());
        return *this;
    }

    /// Valid until the next write.
    std::string_view bytes() const { return {begin_, static_cast<std::size_t>(end_ - begin_)}; }

private:
    /// Also makes room for the `put` that may follow.
    PackWriter& head(packed::Tag tag, unsigned detail) {
        constexpr std::ptrdiff_t longest = 9;
        if (limit_ - end_ < longest) grow(longest);
        return put(static_cast<std::uint8_t>(tag | detail << 3U));
    }

    template <typename T>
    PackWriter& put(T value) {
        char* at = end_;
        end_ = at + sizeof value;
        std::memcpy(at, &value, sizeof value);
        return *this;
    }

    /// Throws past `Message::max_size`.
    void grow(std::size_t more);

    std::array<char, 1024> small_;
    OwnedBytes large_;
    char* begin_ = small_.data();
    char* end_ = begin_;
    char* limit_ = begin_ + small_.size();
};

/// A scalar, or the start of a table.
struct PackedValue {
    enum class Kind { nil, boolean, integer, real, string, pointer, table };

    Kind kind = Kind::nil;
    /// Also a boolean's 0 or 1, and a table's array length, which is no more than the bytes that are left.
    std::int64_t integer = 0;
    double real = 0;
    void* pointer = nullptr;
    std::string_view string;
};

/// Reads packed values from bytes that outlive it, and throws an `Error` if they are malformed. It has no destructor,
/// so it may be live when Lua raises. One thread.
class PackReader {
public:
    explicit PackReader(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

    bool at_end() const { return at_ == end_; }
    std::string_view rest() const { return {at_, static_cast<std::size_t>(end_ - at_)}; }

    PackedValue next() {
        using Kind = PackedValue::Kind;
        const unsigned head = get<std::uint8_t>();
        const unsigned detail = head >> 3U;
        switch (head & 7U) {
            case packed::nil: return {};
            case packed::boolean: return {.kind = Kind::boolean, .integer = detail != 0 ? 1 : 0};
            case packed::number:
                if (detail == packed::real) return {.kind = Kind::real, .real = get<double>()};
                return {.kind = Kind::integer, .integer = get_integer(detail)};
            case packed::pointer: return {.kind = Kind::pointer, .pointer = get<void*>()};
            case packed::short_string: return {.kind = Kind::string, .string = get_bytes(detail)};
            case packed::long_string: return {.kind = Kind::string, .string = get_bytes(get_length(detail))};
            case packed::table: return {.kind = Kind::table, .integer = get_array_size(detail)};
            default: damaged("an unknown type");
        }
    }

    /// These throw if the next value is of another kind.
    std::int64_t integer();
    std::string_view string();

    /// Skips one whole value, including a table's contents, and returns its bytes.
    std::string_view skip();

private:
    [[noreturn]] static void damaged(const char* what);

    std::string_view get_bytes(std::size_t size) {
        if (static_cast<std::size_t>(end_ - at_) < size) damaged("a value that is cut short");
        return {std::exchange(at_, at_ + size), size};
    }

    template <typename T>
    T get() {
        T value;
        std::memcpy(&value, get_bytes(sizeof value).data(), sizeof value);
        return value;
    }

    std::int64_t get_integer(unsigned width) {
        switch (width) {
            case packed::zero: return 0;
            case packed::byte: return get<std::uint8_t>();
            case packed::word: return get<std::uint16_t>();
            case packed::dword: return get<std::int32_t>();
            case packed::qword: return get<std::int64_t>();
            default: damaged("an integer of an unknown width");
        }
    }

    std::size_t get_length(unsigned width) {
        if (width == packed::word) return get<std::uint16_t>();
        if (width != packed::dword) damaged("a string length of an unknown width");
        return get<std::uint32_t>();
    }

    std::int64_t get_array_size(unsigned detail) {
        std::int64_t size = detail;
        if (detail == packed::max_detail) {
            const unsigned head = get<std::uint8_t>();
            if ((head & 7U) != packed::number) damaged("an array length that is no number");
            size = get_integer(head >> 3U);
        }
        if (size < 0 || size > end_ - at_) damaged("an array that is longer than its bytes");
        return size;
    }

    const char* at_;
    const char* end_;
};

}  // namespace skyloom
