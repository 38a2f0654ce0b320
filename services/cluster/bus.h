#pragma once

#include "services/cluster/player_directory.h"
#include "services/cluster/proxies.h"
#include "services/cluster/transport.h"

namespace skyloom::cluster {

/// Until when this node may act as a member. It reads the clock, so it is right even in a process that was frozen and
/// has run no timer since. Any thread.
class Lease {
public:
    explicit Lease(const Clock& clock) : clock_(clock) {}

    bool is_held_by(MemberId member) const {
        const std::lock_guard lock(mutex_);
        return member == holder_ && clock_.now() < ends_at_;
    }

    bool is_held() const {
        const std::lock_guard lock(mutex_);
        return clock_.now() < ends_at_;
    }

    /// False if that member's lease has run out: it stays lost, since others may have seen that.
    bool extend(MemberId member, Nanoseconds until) {
        const std::lock_guard lock(mutex_);
        if (member == holder_ && clock_.now() >= ends_at_) return false;
        holder_ = member;
        ends_at_ = until;
        return clock_.now() < ends_at_;
    }

private:
    const Clock& clock_;
    mutable std::mutex mutex_;
    MemberId holder_ = MemberId::none;
    Nanoseconds ends_at_{};
};

/// What the bus shares with the node's other services. It outlives them all.
struct Shared {
    explicit Shared(Node& node) : lease(node.clock()) {}

    Lease lease;
    PlayerDirectory players;
    // Set once, before the bus's first message.
    Address bus = Address::none;
    std::unique_ptr<Proxies> proxies;
    /// Two connections, so that a lease's renewal never waits for packets.
    std::unique_ptr<Transport> control, packets;
};

struct BusOptions {
    std::string node_name;
    Milliseconds call_timeout{};
    /// The bytes that may wait for one member.
    std::size_t max_backlog = 0;
};

/// The service that carries messages between proxies and other nodes. bus.d.lua lists its commands.
std::unique_ptr<Service> make_bus(Shared& shared, const BusOptions& options);

}  // namespace skyloom::cluster
