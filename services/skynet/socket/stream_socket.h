#pragma once

#include "services/skynet/socket/socket.h"

namespace skyloom::net {

/// A connection that passes from service to service without losing a byte. Any thread.
class StreamSocket final : public Socket, public ConnectionHandler, public std::enable_shared_from_this<StreamSocket> {
public:
    /// Where packets go, in place of `packet` events.
    struct Route {
        Address to = Address::none;
        Address source = Address::none;
        /// As the "lua" message ("socket", "data", id, packet), and not as a "client" one whose session is the id.
        bool to_watchdog = false;
    };

    enum class Taken { bytes, nothing, ended };

    StreamSocket(Sockets& sockets, SocketId id, Address service) : Socket(sockets, id), service_(service) {}

    // Call one of these three first. The last two also start the socket.
    /// On the connection's socket thread.
    void attach(const std::shared_ptr<Connection>& connection);
    void connect(std::string_view host, std::uint16_t port, Mode mode);
    /// Reads and writes a copy of `descriptor`.
    void bind(int descriptor, Mode mode);

    void start(Address service, Mode mode) override;
    void pause() override;
    Address close(bool flush) override;
    bool write(std::string_view bytes, bool low_priority) override;
    Description describe() const override;
    void orphan() override;

    /// Null while it is connecting.
    Connection* connection() const { return connected_.load(std::memory_order_acquire); }
    /// The name that was dialled, if any.
    const std::string& host() const { return host_; }

    /// Applies to every packet that is parsed after the call.
    void set_route(Route route);

    // For the buffered mode.
    /// Appends the bytes that have arrived.
    Taken take(Address service, std::string& into);
    /// Once `take` has returned `ended`: why bytes may be missing. Nothing if the peer closed the stream cleanly.
    std::optional<std::string> cut_reason() const;
    /// Replies to `reader` as soon as `take` has something to return, and ends a pause. One reader at a time.
    void await(Caller reader);
    /// Past this many bytes that nobody waits for, the socket closes.
    void set_limit(std::size_t limit);
    /// The service releases the socket, and returns the bytes that it took but did not use.
    void abandon(Address service, std::string_view unused);
    /// A `connected` event follows the handshake.
    void secure(std::unique_ptr<TlsSession> session, std::string_view unused);

private:
    void on_frame(Connection& connection, const Frame& frame) override;
    void on_close(Connection& connection, std::string_view error) override;
    void on_input_end(Connection& connection) override;
    void on_backlog(Connection& connection, std::size_t unsent) override;
    void on_secured(Connection& connection) override;

    void open(const std::shared_ptr<Connection>& connection, Mode mode, std::string_view text);
    // With the mutex held.
    void transfer_to(Address service, Mode mode, std::string_view text);
    void buffer(std::string_view bytes);
    MessagePtr routed_message(std::string_view packet) const;
    bool is_read_by(Address service) const { return service == service_ && mode_ == Mode::buffered && !abandoned_; }
    void update_pause();
    void report_end();
    bool wake_reader();
    void close_unless_claimed();

    std::atomic<Connection*> connected_ = nullptr;
    std::string host_;

    mutable std::mutex mutex_;
    std::shared_ptr<Connection> connection_;
    /// In the buffered mode, what the service has not yet taken; while it is connecting, what has been written.
    std::string arrived_;
    /// Set by whatever first ends the input. Empty if the peer closed it cleanly.
    std::optional<std::string> end_reason_;
    std::size_t limit_ = SIZE_MAX;
    Route route_;
    Caller reader_;
    /// These two change on the socket thread, together with the framing.
    Address service_;
    Mode mode_ = Mode::raw;
    /// Lets a timer tell whether the socket was started again.
    std::uint32_t starts_ = 0;
    bool claimed_ = false;
    bool abandoned_ = false;
    bool is_file_ = false;
    bool paused_ = true;
    bool closed_ = false;
    /// The service has had its `closed` event.
    bool ended_ = false;
};

}  // namespace skyloom::net
