#pragma once

#include <mutex>

#include "services/gateway/context.h"
#include "services/wire/frame_head.h"
#include "services/wire/request.h"

namespace skyloom::net {
class Connection;
}

namespace skyloom::gateway {

/// Permission to send one state frame to a player.
struct FramePermit {
    std::int64_t number;
    /// It changes whenever the client may have lost its mirror: with each connection, and each entry into a room.
    std::int64_t stream;
    wire::FrameFormat format;
};

/// Which room a player is in, and how far its client has followed that room's state. A new login inherits it from
/// the one that it replaces, so the seat survives. Any thread.
///
/// The room hears of the player by the message `("presence", player, seat, event)`, where `event` is "disconnected",
/// "reconnected" (also for a connection that replaces a live one), "moved" or "logout".
class RoomLink {
public:
    RoomLink(std::shared_ptr<const GatewayContext> context, wire::PlayerId player)
        : context_(std::move(context)), player_(player) {}

    void attach(std::shared_ptr<net::Connection> connection, wire::FrameFormat format);
    void detach(const net::Connection& connection);
    /// Call it after the login has ended.
    void end();
    void acknowledge(std::int64_t frame);

    /// `Address::none` if the player is in no room.
    Address room() const;
    /// The same, but also until the client has acknowledged a frame of that room.
    Address known_room() const;
    /// Moves the player to a seat in `room`. Returns whether it is connected, or nothing after `end`.
    std::optional<bool> enter(Address room, std::int64_t seat);
    /// Does nothing if the player is not in that room.
    void leave(Address room);

    /// Empty if the player is in another room, is offline, has `window` unacknowledged frames or much unsent output.
    std::optional<FramePermit> next_frame(Address room, std::int64_t window) const;
    /// Puts the head before the body, and returns the size of both. It sends nothing if the stream has ended since
    /// `next_frame`.
    std::size_t send_frame(FramePermit permit, std::string_view body);

private:
    /// With the mutex held, which keeps the events in order.
    void tell_room(std::string_view event) const;

    const std::shared_ptr<const GatewayContext> context_;
    const wire::PlayerId player_;

    mutable std::mutex mutex_;
    std::shared_ptr<net::Connection> connection_;
    wire::FrameFormat format_ = wire::FrameFormat::json;
    bool ended_ = false;
    Address room_ = Address::none;
    std::int64_t seat_ = 0;
    std::int64_t stream_ = 0;
    std::int64_t sent_ = 0;
    std::int64_t acknowledged_ = 0;
    std::int64_t sent_before_room_ = 0;
};

}  // namespace skyloom::gateway
