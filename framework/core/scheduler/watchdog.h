#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "framework/core/actor/address.h"
#include "framework/core/scheduler/clock.h"

namespace skyloom {

class Node;
class ServiceSlot;

/// Notices a worker that stays in one handler, logs whose it is, and has that service say where it is. Past the key
/// `handler_timeout`, or when it holds up a shutdown, it has the handler interrupted. It counts its own looks, so a
/// pause of the whole process is not held against a handler. One thread.
class Watchdog {
public:
    /// While a slot's `interrupted_message` is this, its time does not count toward an interrupt.
    static constexpr std::uint64_t excused = UINT64_MAX - 1;

    /// Throws on a bad setting.
    explicit Watchdog(Node& node);

    Milliseconds interval() const { return interval_; }

    /// Call it once each `interval`, with what each worker is running.
    void look(const std::vector<ServiceSlot*>& running);

private:
    static constexpr std::chrono::seconds endless_after{5};

    struct Sighting {
        Address service = Address::none;
        std::uint64_t message = 0;
        Milliseconds seen_for{};
        Milliseconds next_report = endless_after;
        Milliseconds interrupted_at{};
    };

    Milliseconds limit_in_shutdown(const ServiceSlot& slot) const;
    void report(Sighting& sighting);
    void interrupt(Sighting& sighting);

    Node& node_;
    Milliseconds limit_;
    Milliseconds interval_;
    std::vector<Sighting> sightings_;
    /// What a message from before the shutdown may take. It halves with each interrupt, since a crowd of services may
    /// share one fault.
    Milliseconds limit_for_backlog_;
    std::set<Address> interrupted_in_shutdown_;
};

}  // namespace skyloom
