#pragma once

#include "services/wire/codec.h"

namespace skyloom::wire {

/// What an array or an object counts for among values: it costs a Lua service about as much as that many numbers.
constexpr std::size_t table_weight = 8;

/// The keys and values in the bytes of value.h, which may stop before their tables end.
std::size_t count_values(std::string_view bytes);

/// A client's request, whichever codec it came in.
struct Envelope {
    static constexpr std::size_t max_command_size = 128;

    /// What a client says it has: every push, reply and frame of state up to these.
    struct Ack {
        std::int64_t seq = 0;
        std::int64_t id = -1;
        std::int64_t frame = 0;
    };

    /// Fills this envelope from `message`. If that is no good request, gives the reason, and as much as was read.
    std::optional<std::string> read(const Codec& codec, std::string_view message, int max_depth);

    std::optional<std::int64_t> id;
    std::string command;
    /// The bytes of a table, or none.
    std::string arguments;
    std::optional<Ack> ack;
    /// As `count_values` gives, for all that was read.
    std::size_t values = 0;
};

}  // namespace skyloom::wire
