#pragma once

#include "services/skynet/socket/socket.h"

namespace skyloom::net {

/// A TCP port. Each client becomes a `StreamSocket` that nobody reads until it is started. Any thread.
class ListenSocket final : public Socket, public std::enable_shared_from_this<ListenSocket> {
public:
    ListenSocket(Sockets& sockets, SocketId id, Address service) : Socket(sockets, id), service_(service) {}

    /// Call it once, first. If the port is unavailable, it frees the id and throws.
    void listen(const Endpoint& where, int backlog);

    void start(Address service, Mode mode) override;
    void pause() override;
    Address close(bool flush) override;
    Description describe() const override;

private:
    void accept(const std::shared_ptr<Connection>& connection);

    mutable std::mutex mutex_;
    Address service_;
    std::unique_ptr<Listener> listener_;
    Connection::Statistics statistics_;
};

}  // namespace skyloom::net
