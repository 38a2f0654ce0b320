#pragma once

#include <optional>

#include "net/socket_thread.h"
#include "services/skynet/socket/socket.h"

namespace skyloom::net {

/// A UDP socket. While its service lags, the system drops what it cannot buffer. Any thread.
class DatagramSocket final : public Socket, private Watcher, public std::enable_shared_from_this<DatagramSocket> {
public:
    /// Throws if it cannot be bound to `local`.
    DatagramSocket(Sockets& sockets, SocketId id, Address service, const Endpoint& local);

    /// Begins to read, with no event to say so. If it throws, the id is gone.
    void open();
    /// Where `write` sends. Throws if it is of the other address family.
    void set_target(const Endpoint& target);
    bool send_to(const Endpoint& to, std::string_view bytes);

    void start(Address service, Mode mode) override;
    void pause() override;
    Address close(bool flush) override;
    bool write(std::string_view bytes, bool low_priority) override;
    Description describe() const override;

    /// The opaque string that names a sender to Lua.
    static std::string pack_address(const Endpoint& endpoint);
    /// The string of that kind that starts at `bytes`. Empty if none does.
    static std::string_view address_at(const char* bytes);
    /// Throws if it is no such string.
    static Endpoint unpack_address(std::string_view bytes);

private:
    class Credit;

    void on_ready(Readiness ready) override;
    // With the mutex held.
    bool is_reading() const;
    void update_watch();

    SocketThread& thread_;
    const int family_;
    mutable std::mutex mutex_;
    std::unique_ptr<WatchedDescriptor> socket_;
    Address service_;
    std::optional<Endpoint> target_;
    Connection::Statistics statistics_;
    std::size_t pending_ = 0;
    bool paused_ = false;
    bool closed_ = false;
};

}  // namespace skyloom::net
