#pragma once

#include <mutex>
#include <set>

#include "framework/core/actor/address.h"
#include "framework/core/scheduler/clock.h"

namespace skyloom {

class Node;

/// The earliest deadline of each service that has timers. The timers themselves stay in the service, which updates this
/// only when its first deadline becomes earlier or has passed. Any thread.
class Alarms {
public:
    static constexpr Milliseconds never = Milliseconds::max();

    explicit Alarms(Node& node) : node_(node) {}

    /// Replaces the service's alarm at `from`, if it has not rung, with one at `to`. Either may be `never`.
    void move(Address service, Milliseconds from, Milliseconds to);

    Milliseconds earliest() const;

    /// Sends an `alarm` message, which holds the present time, to each service whose alarm is due.
    void ring();

private:
    Node& node_;
    mutable std::mutex mutex_;
    std::set<std::pair<Milliseconds, Address>> alarms_;
};

}  // namespace skyloom
