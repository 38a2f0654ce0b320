#pragma once

#include "net/connection.h"
#include "services/gateway/login.h"

namespace skyloom::gateway {

/// Routes one connection's requests: `sys.` commands to the gateway service (see sys_commands.lua), and the rest to
/// its login. Its socket thread only, except for `attach`.
class Client final : public net::ConnectionHandler, public std::enable_shared_from_this<Client> {
public:
    Client(std::shared_ptr<const GatewayContext> context, bool websocket, Nanoseconds now)
        : context_(std::move(context)), websocket_(websocket), opened_at_(now) {}

    /// Schedules a check of the login and idle timeouts.
    void watch(net::Connection& connection, Nanoseconds delay = {});

    void on_frame(net::Connection& connection, const net::Frame& frame) override;
    void on_close(net::Connection& connection, std::string_view error) override;

    /// As `Login::attach`; from then on this client's requests go to `login`. Any thread.
    bool attach(const std::shared_ptr<Login>& login, const std::shared_ptr<net::Connection>& connection,
                std::string_view reply, std::int64_t seq, wire::FrameFormat frames);

private:
    std::shared_ptr<Login> current_login() const;
    bool close_if_late(net::Connection& connection, Nanoseconds now) const;
    void check_timeouts(net::Connection& connection);
    bool admits_values(Login* login, Nanoseconds now, std::size_t count);
    void route(net::Connection& connection, wire::Envelope envelope, std::size_t size, std::shared_ptr<Login> login);
    void note_awaited(net::Connection& connection, bool is_awaited);
    void answer_ping(net::Connection& connection, std::int64_t id) const;

    const std::shared_ptr<const GatewayContext> context_;
    const bool websocket_;
    const Nanoseconds opened_at_;
    Nanoseconds read_at_ = opened_at_;
    /// Reset when anything is read.
    std::optional<Nanoseconds> pinged_at_;
    /// Used until there is a login, which has its own.
    net::RateLimiter requests_;
    net::RateLimiter values_;
    net::RateLimiter refusals_;
    /// How many requests in a row were inputs or acks that get no reply.
    int unawaited_ = 0;

    mutable std::mutex mutex_;
    std::shared_ptr<Login> login_;
    bool closed_ = false;
};

/// A `sys.` request, for the gateway service. Its connection is paused while it exists, so that later
/// requests stay in order. One thread at a time.
class SystemRequest final : public wire::Request {
public:
    SystemRequest(const GatewayContext& context, wire::Envelope envelope, std::shared_ptr<Client> client,
                  std::shared_ptr<net::Connection> connection, std::shared_ptr<Login> login);
    ~SystemRequest() override;

    /// Null if the connection had not logged in.
    const std::shared_ptr<Login>& login() const { return login_; }
    net::Connection& connection() const { return *connection_; }

    /// Replies with `result`, and moves `login` to this connection. Does neither if `Login::attach` fails.
    bool grant(const std::shared_ptr<Login>& login, std::string_view result, std::int64_t seq);
    /// The login ends once this has been answered.
    void log_out() { logs_out_ = true; }

private:
    void send(std::string_view answer, std::string_view result) override;

    std::shared_ptr<Client> client_;
    std::shared_ptr<net::Connection> connection_;
    std::shared_ptr<Login> login_;
    const bool runs_once_;
    bool logs_out_ = false;
};

}  // namespace skyloom::gateway
