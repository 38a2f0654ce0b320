#include "services/gateway/room_link.h"

#include <algorithm>

#include "framework/core/actor/packed.h"
#include "net/connection.h"

namespace skyloom::gateway {

namespace {

/// Large frames would reach the limit `unsent_bytes` before they filled the window.
constexpr std::size_t max_unsent = std::size_t{32} << 10;

}  // namespace

void RoomLink::attach(std::shared_ptr<net::Connection> connection, wire::FrameFormat format) {
    const std::lock_guard lock(mutex_);
    if (ended_) return;
    tell_room("reconnected");
    format_ = format;
    connection_ = std::move(connection);
    acknowledged_ = sent_;
    ++stream_;
}

void RoomLink::detach(const net::Connection& connection) {
    const std::lock_guard lock(mutex_);
    if (connection_.get() != &connection) return;
    connection_.reset();
    tell_room("disconnected");
}

void RoomLink::end() {
    const std::lock_guard lock(mutex_);
    tell_room("logout");
    ended_ = true;
    room_ = Address::none;
    connection_.reset();
}

void RoomLink::acknowledge(std::int64_t frame) {
    const std::lock_guard lock(mutex_);
    acknowledged_ = std::clamp(frame, acknowledged_, sent_);
}

Address RoomLink::room() const {
    const std::lock_guard lock(mutex_);
    return room_;
}

Address RoomLink::known_room() const {
    const std::lock_guard lock(mutex_);
    return acknowledged_ > sent_before_room_ ? room_ : Address::none;
}

std::optional<bool> RoomLink::enter(Address room, std::int64_t seat) {
    const std::lock_guard lock(mutex_);
    if (ended_) return std::nullopt;
    if (room_ != room) {
        tell_room("moved");
        sent_before_room_ = sent_;
        ++stream_;
    }
    room_ = room;
    seat_ = seat;
    return connection_ != nullptr;
}

void RoomLink::leave(Address room) {
    const std::lock_guard lock(mutex_);
    if (room_ != room) return;
    room_ = Address::none;
    ++stream_;
}

std::optional<FramePermit> RoomLink::next_frame(Address room, std::int64_t window) const {
    const std::lock_guard lock(mutex_);
    if (room_ != room || !connection_ || sent_ - acknowledged_ >= window) return std::nullopt;
    if (connection_->statistics().unsent > max_unsent) return std::nullopt;
    return FramePermit{sent_ + 1, stream_, format_};
}

std::size_t RoomLink::send_frame(FramePermit permit, std::string_view body) {
    const wire::FrameHead head(permit.format, permit.number);
    const std::lock_guard lock(mutex_);
    if (permit.stream != stream_ || !connection_) return 0;
    sent_ = permit.number;
    const bool is_binary = permit.format == wire::FrameFormat::binary;
    connection_->send({head.bytes(), body}, is_binary ? net::FrameKind::binary : net::FrameKind::text);
    return head.bytes().size() + body.size();
}

void RoomLink::tell_room(std::string_view event) const {
    if (room_ == Address::none) return;
    PackWriter notice;
    notice.string("presence").integer(static_cast<std::int64_t>(player_)).integer(seat_).string(event);
    context_->node.post(room_, Message::copy(MessageType::lua, context_->gateway, 0, notice.bytes()));
}

}  // namespace skyloom::gateway
