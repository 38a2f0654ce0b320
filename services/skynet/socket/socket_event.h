#pragma once

#include <cstdint>

#include "framework/core/actor/message.h"

namespace skyloom::net {

/// Names a socket of Skynet's API, for all services. It counts up, and is never a descriptor.
enum class SocketId : std::int32_t {};

/// The payload of a `socket` message: this header, and then bytes or text.
struct SocketEvent {
    /// Up to `warning`, the numbers are those that `socketdriver.unpack` returns.
    enum class Kind : std::int32_t {
        data = 1,
        connected = 2,  ///< Also confirms a listen, with the port as its number, and a start.
        closed = 3,
        accepted = 4,  ///< The number is the new id.
        error = 5,
        datagram = 6,  ///< The number is the size; the sender's address follows the bytes.
        warning = 7,   ///< The number is the unsent KiB.
        packet = 8,    ///< A whole packet, without its length.
    };

    Kind kind;
    SocketId id;
    std::int64_t number = 0;

    MessagePtr message(std::string_view bytes = {}, std::string_view more = {}) const;
    /// Takes the header off the front of `payload`. Throws if it has none.
    static SocketEvent take(std::string_view& payload);
};

}  // namespace skyloom::net
