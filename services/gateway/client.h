#pragma once

#include "net/connection.h"
#include "services/gateway/login.h"

namespace skyloom::gateway {

/// Reads one connection's requests, and routes each: to its login, or to the gateway service. Its socket thread
/// only, except for `enter`.
class Client final : public net::ConnectionHandler, public std::enable_shared_from_this<Client> {
public:
    /// What a request costs in credit beside its bytes, which bounds the number that wait.
    static constexpr std::size_t request_cost = net::ConnectionLimits().credit / ReplyHistory::max_count;

    Client(Node& node, const codec::Codec& codec, Address gateway) : node_(node), codec_(codec), gateway_(gateway) {}

    void on_frame(net::Connection& connection, const net::Frame& frame) override;
    void on_close(net::Connection& connection, std::string_view error) override;

    /// As `Login::attach`; from then on this client's requests go to `login`. Any thread.
    bool enter(const std::shared_ptr<Login>& login, const std::shared_ptr<net::Connection>& connection,
               std::string_view greeting, std::int64_t seq);

private:
    std::shared_ptr<Login> login() const;
    void answer_ping(net::Connection& connection, std::int64_t id) const;

    Node& node_;
    const codec::Codec& codec_;
    const Address gateway_;

    mutable std::mutex mutex_;
    std::shared_ptr<Login> login_;
    bool closed_ = false;
};

/// A `sys.` request, for the gateway service. Its connection is not read for as long as it lives, which keeps the
/// requests behind a login in order. One thread at a time.
class Petition final : public agent::Request {
public:
    Petition(const codec::Codec& codec, codec::Envelope envelope, std::shared_ptr<Client> client,
             std::shared_ptr<net::Connection> connection, std::shared_ptr<Login> login);
    ~Petition() override;

    /// Null if the connection had not logged in.
    const std::shared_ptr<Login>& login() const { return login_; }

    /// Replies with `result`, and moves `login` to this connection. False, with no reply, if `Login::attach` is.
    bool grant(const std::shared_ptr<Login>& login, std::string_view result, std::int64_t seq);
    /// The login ends once this has been answered.
    void log_out() { logs_out_ = true; }

private:
    void send(std::string_view answer) override { connection_->send({answer}); }

    std::shared_ptr<Client> client_;
    std::shared_ptr<net::Connection> connection_;
    std::shared_ptr<Login> login_;
    bool logs_out_ = false;
};

}  // namespace skyloom::gateway
