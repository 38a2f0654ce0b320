#pragma once

#include <cstdint>

#include "framework/core/actor/message.h"

namespace skyloom::net {

/// Names a socket of Skynet's API, for all services. It counts up, and is never a descriptor.
enum class SocketId : std::int32_t {};

/// The payload of a `socket` message: this header, and then bytes or text. The header is laid out as Skynet's
/// `struct skynet_socket_message`, which C services and games' own C modules read.
struct SocketEvent {
    /// Up to `warning`, the numbers are those that `socketdriver.unpack` returns.
    enum class Kind : std::int32_t {
        data = 1,       ///< The number is the size.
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
    std::int32_t number = 0;
    /// Null until `hand_over`.
    char* block = nullptr;

    bool has_block() const { return kind == Kind::data || kind == Kind::datagram; }

    MessagePtr message(std::string_view bytes = {}, std::string_view more = {}) const;
    /// Takes the header off the front of `payload`. Throws if it has none.
    static SocketEvent take(std::string_view& payload);
    /// Copies what follows the header of a `data` or `datagram` event to a `block` from malloc, which whoever reads the
    /// event must free. It is done only at the delivery, so that a message that is dropped leaks nothing.
    static void hand_over(Message& message);
};

}  // namespace skyloom::net
