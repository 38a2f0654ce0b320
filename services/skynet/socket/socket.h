#pragma once

#include <string>

#include "net/connection.h"
#include "services/skynet/socket/socket_event.h"

namespace skyloom::net {

class Sockets;

/// What an id of Skynet's socket API stands for. It reports to one service in `socket` messages. Any thread.
class Socket {
public:
    /// How a stream's bytes reach that service.
    enum class Mode : std::uint8_t {
        raw,       ///< In a `data` event for each read.
        buffered,  ///< The service pulls them with a `StreamReader`.
        packets,   ///< Split at two-byte lengths, in `packet` events or along a route.
    };

    struct Description {
        const char* type;
        std::string address;
        /// For a listener, `bytes_read` counts the clients accepted.
        Connection::Statistics statistics;
    };

    Socket(Sockets& sockets, SocketId id) : sockets_(sockets), id_(id) {}
    virtual ~Socket() = default;

    SocketId id() const { return id_; }

    /// Reports to `service` from now on, and ends a pause. A `connected` event confirms it.
    virtual void start(Address service, Mode mode) = 0;
    virtual void pause() = 0;
    /// Returns the service that will get a `closed` event, if any. Unless `flush`, a backlog is dropped.
    virtual Address close(bool flush) = 0;
    virtual bool write(std::string_view /*bytes*/, bool /*low_priority*/) { return false; }
    virtual Description describe() const = 0;

    /// Called when its owner has exited.
    virtual void orphan() { close(true); }

protected:
    using Kind = SocketEvent::Kind;

    Sockets& sockets() const { return sockets_; }
    Node& node() const;
    const ConnectionLimits& limits() const;
    /// False if there is no such service.
    bool report(Address to, Kind kind, std::int64_t number = 0, std::string_view text = {}) const;

private:
    Sockets& sockets_;
    SocketId id_;
};

/// Skynet's form, which has no brackets around an IPv6 address.
inline std::string host_and_port(const Endpoint& endpoint) {
    return endpoint.host() + ':' + std::to_string(endpoint.port());
}

}  // namespace skyloom::net
