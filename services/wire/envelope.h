#pragma once

#include "services/wire/codec.h"
#include "services/wire/frame_head.h"

namespace skyloom::wire {

/// An array or an object counts as this many values, since it costs a Lua service about that much.
constexpr std::size_t table_weight = 8;

/// Counts the keys and values in the bytes of value.h, which may be truncated.
std::size_t count_values(std::string_view bytes);

/// A client's request, whichever codec it came in.
struct Envelope {
    static constexpr std::size_t max_command_size = 128;
    static constexpr std::int64_t max_input = std::int64_t{1} << 48;

    /// The client has received every push, reply and state frame up to these.
    struct Ack {
        std::int64_t seq = 0;
        std::int64_t id = -1;
        std::int64_t frame = 0;
    };

    /// Fills this envelope from `message`. For a bad request, returns the reason and keeps what was read.
    std::optional<std::string> read(const Codec& codec, std::string_view message, int max_depth);

    /// What the arguments of a login ask for.
    FrameFormat frame_format() const;

    std::optional<std::int64_t> id;
    std::string command;
    /// An encoded table, or empty.
    std::string arguments;
    std::optional<Ack> ack;
    /// Of a room's input: its number, and the tick at which the client was drawing other entities.
    std::optional<std::int64_t> input;
    std::optional<double> seen;
    /// The `count_values` of all that was read.
    std::size_t values = 0;
};

}  // namespace skyloom::wire
