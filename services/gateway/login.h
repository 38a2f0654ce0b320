#pragma once

#include <atomic>
#include <mutex>

#include "services/gateway/context.h"
#include "services/gateway/history.h"
#include "services/gateway/room_link.h"
#include "services/wire/request.h"

namespace skyloom::gateway {

using wire::PlayerId;

/// Sends a push that has no `seq`. Empty `data` stands for an empty object.
void notify(net::Connection& connection, const wire::Codec& codec, std::string_view name, std::string_view data = {});

/// One player's session, until a logout, a second login or the end of the grace period. It outlives its connections,
/// and every request, reply and push passes through it. Any thread.
class Login : public std::enable_shared_from_this<Login> {
public:
    /// `older` is the login that this one replaces, or null.
    Login(std::shared_ptr<const GatewayContext> context, PlayerId player, std::string session, Address agent,
          const Login* older);

    const Limits& limits() const { return context_->limits; }
    PlayerId player() const { return player_; }
    Address agent() const { return agent_; }
    std::string_view session() const { return session_; }
    RoomLink& room_link() const { return *room_link_; }

    /// Moves the login to `connection`, which gets `reply` (unless empty) and every push after `seq`.
    /// Does nothing and returns false if the login has ended or one of those pushes is no longer kept.
    bool attach(std::shared_ptr<net::Connection> connection, std::string_view reply, std::int64_t seq,
                wire::FrameFormat frames);
    /// Tells the gateway service of the drop, unless the login has already left that connection.
    void detach(const net::Connection& connection);
    /// When the login lost its connection, by the node's clock. Empty while it has one.
    std::optional<Nanoseconds> detached_at() const;
    /// The client's address. Empty while there is no connection.
    std::optional<std::string> address() const;
    /// Ends the login, and closes its connection.
    void end(std::uint16_t close_code);
    /// As `end`, after pushing `sys.kicked` with `data`.
    void kick(std::string_view data = {});

    /// Counts a message against the request rate. False if that is exceeded.
    bool admits(Nanoseconds now);
    /// The same for the values in a message.
    bool admits_values(Nanoseconds now, std::size_t count);
    /// Notes the id of a `sys.resume`. False if a later one came first and this one would do harm, by replacing a live
    /// connection or by ending the login with a request for pushes that were acknowledged since.
    bool accepts_resume(std::optional<std::int64_t> id, std::int64_t seq);

    /// Sends a request of `size` bytes to the agent or the room, if `begin` allows it.
    void submit(net::Connection& connection, wire::Envelope envelope, std::size_t size);
    /// Answers a request with an error, if `begin` allows it.
    void refuse(const net::Connection& connection, std::optional<std::int64_t> id, std::string_view why,
                std::string_view code = "rate_limited");
    /// Whether a request should run; if so, `answer` must follow. A repeated id gets its first reply again.
    bool begin(const net::Connection& connection, std::optional<std::int64_t> id);
    /// `result` is the value in `reply`, and empty if `reply` must be kept whole.
    void answer(std::int64_t id, std::string_view reply, std::string_view result);
    void acknowledge(wire::Envelope::Ack ack);
    /// False if the login has ended.
    bool push(const PushBody& body);

private:
    class Command;

    /// A request that has no answer yet.
    struct Running {
        std::int64_t id;
        /// The current connection sent it. Otherwise the reply is kept but not sent, so no client gets it twice.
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
    /// The cost of the player's waiting requests, over all its logins and connections.
    const std::shared_ptr<std::atomic<std::size_t>> backlog_;
    const std::shared_ptr<RoomLink> room_link_;

    mutable std::mutex mutex_;
    std::shared_ptr<net::Connection> connection_;
    Nanoseconds detached_at_{};
    bool ended_ = false;
    std::int64_t highest_id_ = -1;
    std::int64_t resume_id_ = -1;
    net::RateLimiter requests_;
    net::RateLimiter refills_;
    net::RateLimiter values_;
    std::vector<Running> running_;
    ReplyHistory replies_;
    PushHistory pushes_;
};

}  // namespace skyloom::gateway
