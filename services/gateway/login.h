#pragma once

#include <atomic>
#include <mutex>

#include "services/gateway/context.h"
#include "services/gateway/history.h"
#include "services/gateway/room_link.h"
#include "services/wire/request.h"

namespace skyloom::net {
class Connection;
}

namespace skyloom::gateway {

using wire::PlayerId;

/// Sends a push that has no `seq`. With no `data`, that is an empty object.
void notify(net::Connection& connection, const wire::Codec& codec, std::string_view name, std::string_view data = {});

/// One player's presence, from logging in until a logout, a second login or the end of the grace time. It outlives
/// its connections: requests go in through it, and every reply and push comes out through it. Any thread.
class Login : public std::enable_shared_from_this<Login> {
public:
    /// `older` is the login whose place this one takes, or null.
    Login(std::shared_ptr<const GatewayContext> context, PlayerId player, std::string session, Address agent,
          const Login* older);

    const Limits& limits() const { return context_->limits; }
    PlayerId player() const { return player_; }
    Address agent() const { return agent_; }
    std::string_view session() const { return session_; }
    RoomLink& room_link() const { return *room_link_; }

    /// Moves the login to `connection`, which gets `greeting`, unless that is empty, and every push after `seq`.
    /// False, and nothing is done, if the login has ended or one of those pushes is no longer kept.
    bool attach(std::shared_ptr<net::Connection> connection, std::string_view greeting, std::int64_t seq);
    /// Tells the gateway service, unless the login has left that connection already.
    void detach(const net::Connection& connection);
    /// The node's time at which the login lost its connection. Nothing while it has one.
    std::optional<Nanoseconds> detached_at() const;
    /// The address of its client. Nothing while it has no connection.
    std::optional<std::string> address() const;
    /// Ends the login, and closes its connection with that code.
    void end(std::uint16_t close_code);
    /// The same, behind the push `sys.kicked` with `data`.
    void kick(std::string_view data = {});

    /// Counts a message against the rate of requests. False if it is past that.
    bool admits(Nanoseconds now);
    /// The same for the values in a message.
    bool admits_values(Nanoseconds now, std::size_t count);
    /// Notes the id of a `sys.resume`. False if it has been overtaken by a later one and would do harm: take a live
    /// connection's place, or end the login by asking for pushes that have been acknowledged since.
    bool takes_resume(std::optional<std::int64_t> id, std::int64_t seq);

    /// Sends a request of `size` bytes that came on `connection` to the agent or the room, if it may `begin`.
    void submit(net::Connection& connection, wire::Envelope envelope, std::size_t size);
    /// Answers a request with that error, if it may `begin`.
    void turn_away(const net::Connection& connection, std::optional<std::int64_t> id, std::string_view why,
                   std::string_view code = "rate_limited");
    /// Whether a request is to run, and then be given to `answer`. One whose id has been seen gets its first reply.
    bool begin(const net::Connection& connection, std::optional<std::int64_t> id);
    /// `result` is the value in `reply`, and empty for a refusal.
    void answer(std::int64_t id, std::string_view reply, std::string_view result);
    void acknowledge(wire::Envelope::Ack ack);
    /// False if the login has ended.
    bool push(const PushBody& body);

private:
    class Command;

    /// A request that has no answer yet.
    struct Running {
        std::int64_t id;
        /// The present connection has asked for it. Else the reply is only kept, so that no client gets it twice.
        bool awaited;
    };

    // With the mutex held.
    bool begin_locked(const net::Connection& connection, std::optional<std::int64_t> id);
    void answer_again(std::int64_t id);
    void end_locked(std::uint16_t close_code);

    const std::shared_ptr<const GatewayContext> context_;
    const PlayerId player_;
    const std::string session_;
    const Address agent_;
    /// What the player's waiting requests cost, whichever of its logins and connections they came through.
    const std::shared_ptr<std::atomic<std::size_t>> backlog_;
    const std::shared_ptr<RoomLink> room_link_;

    mutable std::mutex mutex_;
    std::shared_ptr<net::Connection> connection_;
    Nanoseconds detached_at_{};
    bool ended_ = false;
    std::int64_t highest_id_ = -1;
    std::int64_t resume_id_ = -1;
    net::Meter requests_;
    net::Meter refills_;
    net::Meter values_;
    std::vector<Running> running_;
    ReplyHistory replies_;
    PushHistory pushes_;
};

}  // namespace skyloom::gateway
