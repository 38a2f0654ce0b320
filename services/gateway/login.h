#pragma once

#include <mutex>

#include "framework/core/node.h"
#include "services/agent/request.h"
#include "services/gateway/history.h"

namespace skyloom::net {
class Connection;
}

namespace skyloom::gateway {

using agent::PlayerId;

/// One player's presence, from logging in until a logout, a second login or the end of the grace time. It outlives
/// its connections: requests go in through it, and every reply and push comes out through it. Any thread.
class Login : public std::enable_shared_from_this<Login> {
public:
    enum class Ending { logged_out, replaced, evicted };

    struct Route {
        Address gateway;
        Address agent;
    };

    Login(Node& node, const codec::Codec& codec, PlayerId player, std::string session, Route route)
        : node_(node), codec_(codec), player_(player), session_(std::move(session)), route_(route) {}

    PlayerId player() const { return player_; }
    Address agent() const { return route_.agent; }
    std::string_view session() const { return session_; }

    /// Moves the login to `connection`, which gets `greeting`, unless that is empty, and every push after `seq`.
    /// False, and nothing is done, if the login has ended or one of those pushes is no longer kept.
    bool attach(std::shared_ptr<net::Connection> connection, std::string_view greeting, std::int64_t seq);
    /// Tells the gateway service, unless the login has left that connection already.
    void detach(const net::Connection& connection);
    /// The node's time at which the login lost its connection. Nothing while it has one.
    std::optional<Nanoseconds> detached_at() const;
    void end(Ending ending);

    /// Sends a request that came on `connection` to the agent; one whose id has been seen is not run again.
    void submit(const net::Connection& connection, codec::Envelope envelope, std::unique_ptr<Receipt> credit);
    void acknowledge(codec::Envelope::Ack ack);
    /// False if the login has ended.
    bool push(const PushBody& body);

private:
    class Command;

    /// A request that the agent has not answered yet.
    struct Running {
        std::int64_t id;
        /// The present connection has asked for it. Else the reply is only kept, so that no client gets it twice.
        bool awaited;
    };

    void answer(std::int64_t id, std::string_view reply);
    // With the mutex held.
    void answer_again(std::int64_t id);
    void kick();

    Node& node_;
    const codec::Codec& codec_;
    const PlayerId player_;
    const std::string session_;
    const Route route_;

    mutable std::mutex mutex_;
    std::shared_ptr<net::Connection> connection_;
    Nanoseconds detached_at_{};
    bool ended_ = false;
    std::int64_t highest_id_ = -1;
    std::vector<Running> running_;
    ReplyHistory replies_;
    PushHistory pushes_;
};

}  // namespace skyloom::gateway
