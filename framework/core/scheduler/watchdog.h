#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "framework/core/actor/address.h"
#include "framework/core/scheduler/clock.h"

namespace skyloom {

class Node;
class ServiceSlot;

/// Logs a handler that runs for too long, with its stack. It interrupts one that exceeds its timeout or holds up
/// a shutdown. It measures time by counting checks, so a pause of the whole process is not counted. One thread.
class Watchdog {
public:
    /// While a slot's `interrupted_message` is this, its time does not count toward an interrupt.
    static constexpr std::uint64_t exempt = UINT64_MAX - 1;

    /// Throws on a bad setting.
    explicit Watchdog(Node& node);

    Milliseconds interval() const { return interval_; }

    /// Call it once each `interval`, with what each worker is running.
    void check(const std::vector<ServiceSlot*>& running);

private:
    static constexpr std::chrono::seconds endless_after{5};
    static constexpr std::chrono::seconds default_timeout{5};

    struct Sample {
        Address service = Address::none;
        std::uint64_t message = 0;
        std::uint32_t inner_handlers = 0;
        Milliseconds seen_for{};
        Milliseconds next_report = endless_after;
        /// The part of `seen_for` that does not count toward an interrupt.
        Milliseconds timed_from{};
    };

    Milliseconds limit_for(const ServiceSlot& slot) const;
    Milliseconds limit_in_shutdown(const ServiceSlot& slot) const;
    void report(Sample& sample);
    void interrupt(Sample& sample);

    Node& node_;
    Milliseconds limit_;
    Milliseconds interval_;
    std::vector<Sample> samples_;
    /// The limit for a message from before the shutdown. Each interrupt halves it, since many may share one fault.
    Milliseconds limit_for_backlog_;
    std::set<Address> interrupted_in_shutdown_;
};

}  // namespace skyloom
