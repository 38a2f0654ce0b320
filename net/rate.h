#pragma once

#include <cstddef>
#include <cstdint>

#include "framework/core/scheduler/clock.h"

namespace skyloom::net {

/// Something may happen `burst` times at once, and from then on once in each `interval`. The default is no limit.
struct Rate {
    Nanoseconds interval{};
    std::int64_t burst = 1;
};

/// A rate limiter. One thread at a time.
class RateLimiter {
public:
    bool admits(Nanoseconds now, Rate rate) {
        if (paid_until_ < now) paid_until_ = now;
        if (paid_until_ - now > rate.interval * (rate.burst - 1)) return false;
        paid_until_ += rate.interval;
        return true;
    }

    /// Counts events that cannot be refused. Returns how long to wait; zero or less if they are within the rate.
    Nanoseconds spend(Nanoseconds now, Rate rate, std::size_t events) {
        if (paid_until_ < now) paid_until_ = now;
        paid_until_ += rate.interval * static_cast<std::int64_t>(events);
        return paid_until_ - now - rate.interval * rate.burst;
    }

    /// Whether the whole burst is available again.
    bool is_full(Nanoseconds now) const { return paid_until_ <= now; }

private:
    Nanoseconds paid_until_ = Nanoseconds::min();
};

}  // namespace skyloom::net
