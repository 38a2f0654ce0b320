#pragma once

#include <optional>

#include "services/skynet/socket/stream_socket.h"

namespace skyloom::net {

/// A service's end of a buffered socket. It takes more bytes only when a read needs them, so the socket's window
/// grows no further than that. A read's result is valid until the next read. That service only.
class StreamReader {
public:
    /// With no bytes, the caller calls `await` and then tries again, unless the stream has ended.
    struct Result {
        std::optional<std::string_view> bytes;
        bool ended = false;
    };

    StreamReader(Sockets& sockets, std::shared_ptr<StreamSocket> socket, Address service);

    StreamSocket& socket() const { return *socket_; }
    /// Throws while the socket is connecting.
    Connection& connection() const;

    /// Replies to `reader` when a read is worth trying again.
    void await(Caller reader);

    Result read(std::size_t size);
    Result read_some();
    /// Returns the line without its separator.
    Result read_line(std::string_view separator);
    /// Never returns bytes; they are in `rest` once the stream has ended.
    Result read_to_end();
    /// Returns an empty string when there are unread bytes that it has not reported yet.
    Result await_bytes();
    /// Takes all the held bytes.
    std::string_view rest() { return consume(held().size()); }

    /// Closes the socket when a line grows past `limit`, or that many bytes arrive unasked.
    void set_limit(std::size_t limit);

    // For a protocol that parses the bytes itself.
    std::span<char> held() { return std::span(held_).subspan(start_); }
    std::string_view consume(std::size_t size);
    /// Returns nothing if it has added bytes, and otherwise the result that the read must return.
    std::optional<Result> fill();

private:
    Result overflow(std::string_view limit_name);

    Sockets& sockets_;
    std::shared_ptr<StreamSocket> socket_;
    Address service_;
    std::string held_;
    std::size_t start_ = 0;
    /// This many held bytes are known to have no `separator_`.
    std::size_t searched_ = 0;
    std::string separator_;
    std::size_t limit_ = SIZE_MAX;
    BufferBudget::Share share_;
    bool has_taken_ = false;
    bool has_new_bytes_ = false;
    bool overflowed_ = false;
};

}  // namespace skyloom::net
