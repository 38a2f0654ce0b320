#include <boost/json/basic_parser_impl.hpp>
#include <charconv>
#include <cmath>

#include "services/wire/json.h"
#include "services/wire/value.h"

namespace skyloom::wire {

namespace {

using boost::json::error_code;
using Text = boost::json::string_view;

/// Writes the parser's events as a value. One thread.
class ValueBuilder {
public:
    static constexpr std::size_t max_array_size = SIZE_MAX;
    static constexpr std::size_t max_object_size = SIZE_MAX;
    static constexpr std::size_t max_string_size = SIZE_MAX;
    static constexpr std::size_t max_key_size = SIZE_MAX;

    explicit ValueBuilder(std::string& value) : writer_(value) {}

    bool on_array_begin(error_code& /*error*/) { return write(Tag::marked_list); }
    bool on_array_end(std::size_t /*size*/, error_code& /*error*/) { return write(Tag::end); }
    bool on_object_begin(error_code& /*error*/) { return write(Tag::map); }
    bool on_object_end(std::size_t /*size*/, error_code& /*error*/) { return write(Tag::end); }
    bool on_bool(bool value, error_code& /*error*/) { return write(value ? Tag::yes : Tag::no); }
    bool on_null(error_code& /*error*/) { return write(Tag::nil); }
    bool on_key_part(Text part, std::size_t size, error_code& error) { return on_string_part(part, size, error); }
    bool on_key(Text part, std::size_t size, error_code& error) { return on_string(part, size, error); }

    bool on_string_part(Text part, std::size_t /*size*/, error_code& /*error*/) {
        parts_.append(part.data(), part.size());
        return true;
    }

    bool on_string(Text part, std::size_t /*size*/, error_code& /*error*/) {
        const std::string_view last(part.data(), part.size());
        writer_.string(parts_.empty() ? last : parts_.append(last));
        parts_.clear();
        return true;
    }

    bool on_int64(std::int64_t value, Text /*text*/, error_code& /*error*/) {
        writer_.integer(value);
        return true;
    }

    bool on_uint64(std::uint64_t value, Text text, error_code& error) {
        return on_double(static_cast<double>(value), text, error);
    }

    bool on_double(double value, Text text, error_code& error) {
        // The parser's own value can be off in its last digit. `from_chars` keeps it if the text is out of range.
        std::from_chars(text.data(), text.data() + text.size(), value);
        if (!std::isfinite(value)) {
            error = boost::json::error::exponent_overflow;
            return false;
        }
        writer_.real(value);
        return true;
    }

    static bool on_document_begin(error_code& /*error*/) { return true; }
    static bool on_document_end(error_code& /*error*/) { return true; }
    static bool on_number_part(Text /*text*/, error_code& /*error*/) { return true; }
    static bool on_comment_part(Text /*text*/, error_code& /*error*/) { return true; }
    static bool on_comment(Text /*text*/, error_code& /*error*/) { return true; }

private:
    bool write(Tag tag) {
        writer_.tag(tag);
        return true;
    }

    ValueWriter writer_;
    std::string parts_;
};

}  // namespace

std::optional<Fault> read_json(std::string_view text, int max_depth, std::string& value) {
    boost::json::parse_options options;
    options.max_depth = static_cast<std::size_t>(max_depth);
    boost::json::basic_parser<ValueBuilder> parser(options, value);
    error_code error;
    const std::size_t read = parser.write_some(false, text.data(), text.size(), error);
    if (!error && read == text.size()) return std::nullopt;
    if (error == boost::json::error::too_deep) return Fault{fmt::format("nested more than {} deep", max_depth), true};
    if (error == boost::json::error::exponent_overflow) return Fault{"a number is too large", true};
    return Fault{fmt::format("{} at byte {}", error ? error.message() : "text after the value", read + 1)};
}

}  // namespace skyloom::wire
