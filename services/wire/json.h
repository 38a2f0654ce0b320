// JSON text to and from the bytes of value.h.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "services/wire/codec.h"
#include "services/wire/value.h"

namespace skyloom::wire {

/// Appends the value of `text`. Its arrays are marked, and a number is an integer if it is written as one and fits.
std::optional<Fault> read_json(std::string_view text, int max_depth, std::string& value);

/// Appends the text of `value`. Throws a `ValueError` for a value that JSON cannot hold.
void write_json(std::string_view value, std::string& text);
/// The same for an item that is no table.
void write_json(const Item& scalar, std::string& text);

/// Version 1 of the client protocol.
class JsonCodec final : public Codec {
public:
    std::optional<Fault> read(std::string_view message, int max_depth, std::string& value) const override;
    std::string reply(std::int64_t id, std::string_view result) const override;
    void mark_unconfirmed(std::string& reply) const override;
    std::string refusal(std::optional<std::int64_t> id, std::string_view code, std::string_view message) const override;
    std::string push_head(std::optional<std::int64_t> seq) const override;
    std::string push_body(std::string_view name, std::string_view data) const override;
};

}  // namespace skyloom::wire
