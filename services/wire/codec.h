#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace skyloom::wire {

/// Why a message could not be read.
struct Fault {
    std::string reason;
    /// The syntax was right, and the value holds what came before the fault.
    bool exceeds_limit = false;
};

/// The message format on a client's connection. Values go in and out as the bytes of value.h. One that the format
/// cannot hold throws a `ValueError`. Any thread.
class Codec {
public:
    virtual ~Codec() = default;

    /// Appends the value of a whole message.
    virtual std::optional<Fault> read(std::string_view message, int max_depth, std::string& value) const = 0;

    virtual std::string reply(std::int64_t id, std::string_view result) const = 0;
    /// Changes a reply to say that the database has not confirmed what it tells of.
    virtual void mark_unconfirmed(std::string& reply) const = 0;
    virtual std::string refusal(std::optional<std::int64_t> id, std::string_view code,
                                std::string_view message) const = 0;

    /// A push is a head and then a body, so that logins with different `seq`s can share the body.
    virtual std::string push_head(std::optional<std::int64_t> seq) const = 0;
    virtual std::string push_body(std::string_view name, std::string_view data) const = 0;
};

}  // namespace skyloom::wire
