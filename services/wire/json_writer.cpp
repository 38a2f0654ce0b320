#include <array>
#include <charconv>
#include <cmath>

#include "framework/core/text/json_string.h"
#include "services/wire/json.h"
#include "services/wire/value.h"

namespace skyloom::wire {

namespace {

/// The shortest text that reads back as the same number.
template <typename Number>
void write_number(Number number, std::string& text) {
    std::array<char, 32> digits{};
    text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

void write_real(double real, std::string& text) {
    if (!std::isfinite(real)) throw ValueError(std::isnan(real) ? "is NaN" : "is infinite");
    const std::size_t start = text.size();
    write_number(real, text);
    if (text.find_first_of(".e", start) == std::string::npos) text += ".0";
}

void write_string(std::string_view string, std::string& text, const char* fault = "is not UTF-8") {
    if (!append_json_string(text, string)) throw ValueError(fault);
}

void write_key(const Item& key, std::string& text) {
    if (key.tag == Tag::string) {
        write_string(key.string, text, "has a key that is not UTF-8");
    } else if (key.tag == Tag::integer) {
        write_number(key.integer, text += '"');
        text += '"';
    } else {
        throw ValueError("has a key that is neither a string nor an integer");
    }
    text += ':';
}

void write_item(ValueReader& reader, const Item& item, std::string& text);

void write_table(ValueReader& reader, bool list, std::string& text) {
    text += list ? '[' : '{';
    std::int64_t count = 0;
    for (Item item = reader.next(); item.tag != Tag::end; item = reader.next()) {
        if (count++ > 0) text += ',';
        if (!list) write_key(item, text);
        try {
            write_item(reader, list ? item : reader.next(), text);
        } catch (ValueError& error) {
            error.prepend_key(list ? Item{.tag = Tag::integer, .integer = count} : item);
            throw;
        }
    }
    text += list ? ']' : '}';
}

void write_item(ValueReader& reader, const Item& item, std::string& text) {
    switch (item.tag) {
        case Tag::nil: text += "null"; break;
        case Tag::no: text += "false"; break;
        case Tag::yes: text += "true"; break;
        case Tag::integer: write_number(item.integer, text); break;
        case Tag::real: write_real(item.real, text); break;
        case Tag::string: write_string(item.string, text); break;
        case Tag::end: ValueReader::damaged();
        default: write_table(reader, item.is_list(), text);
    }
}

/// An empty string with capacity for a typical message around a value of that size.
std::string buffer_for(std::size_t size) {
    std::string text;
    text.reserve(size + size / 2 + 64);
    return text;
}

}  // namespace

void write_json(std::string_view value, std::string& text) {
    ValueReader reader(value);
    write_item(reader, reader.next(), text);
}

void write_json(const Item& scalar, std::string& text) {
    ValueReader nothing({});
    write_item(nothing, scalar, text);
}

std::optional<Fault> JsonCodec::read(std::string_view message, int max_depth, std::string& value) const {
    return read_json(message, max_depth, value);
}

std::string JsonCodec::reply(std::int64_t id, std::string_view result) const {
    std::string text = buffer_for(result.size());
    write_number(id, text += R"({"id":)");
    write_json(result, text += R"(,"ok":true,"result":)");
    text += '}';
    return text;
}

void JsonCodec::mark_unconfirmed(std::string& reply) const { reply.insert(reply.size() - 1, R"(,"unconfirmed":true)"); }

std::string JsonCodec::refusal(std::optional<std::int64_t> id, std::string_view code, std::string_view message) const {
    std::string text = R"({"id":)" + (id ? std::to_string(*id) : "null");
    write_string(code, text += R"(,"ok":false,"error":{"code":)", "has a code that is not UTF-8");
    write_string(message, text += R"(,"message":)", "has a message that is not UTF-8");
    text += "}}";
    return text;
}

std::string JsonCodec::push_head(std::optional<std::int64_t> seq) const {
    std::string text = "{";
    if (seq) {
        write_number(*seq, text += R"("seq":)");
        text += ',';
    }
    return text;
}

std::string JsonCodec::push_body(std::string_view name, std::string_view data) const {
    std::string text = buffer_for(name.size() + data.size());
    write_string(name, text += R"("push":)", "has a name that is not UTF-8");
    write_json(data, text += R"(,"data":)");
    text += '}';
    return text;
}

}  // namespace skyloom::wire
