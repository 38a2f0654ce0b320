#pragma once

#include <cstddef>

#include "framework/core/clock.h"

namespace skyloom::gateway {

/// How many things may be held, and how many bytes of them.
struct Bound {
    std::size_t count;
    std::size_t bytes;
};

/// Something may happen `burst` times at once, and from then on once in each `interval`.
struct Rate {
    Nanoseconds interval;
    std::int64_t burst;
};

/// Those limits that native code keeps. Their names, meanings and defaults are in limits.lua.
struct Limits {
    std::size_t message_bytes;
    int nesting;
    Rate requests;
    Rate flood;
    Rate bytes;
    Bound waiting;
    std::size_t unsent_bytes;
    Milliseconds handshake_time;
    Milliseconds login_time;
    Milliseconds idle_time;
    Bound kept_pushes;
    Bound kept_replies;
    std::size_t groups_per_player;
    Milliseconds hook_time;
};

/// Holds events to a `Rate`. One thread at a time.
class Meter {
public:
    bool admits(Nanoseconds now, Rate rate) {
        if (paid_until_ < now) paid_until_ = now;
        if (paid_until_ - now > rate.interval * (rate.burst - 1)) return false;
        paid_until_ += rate.interval;
        return true;
    }

    /// Counts events that cannot be refused. Gives the time until they are within the rate, if that is above zero.
    Nanoseconds spend(Nanoseconds now, Rate rate, std::size_t events) {
        if (paid_until_ < now) paid_until_ = now;
        paid_until_ += rate.interval * static_cast<std::int64_t>(events);
        return paid_until_ - now - rate.interval * rate.burst;
    }

private:
    Nanoseconds paid_until_ = Nanoseconds::min();
};

}  // namespace skyloom::gateway
