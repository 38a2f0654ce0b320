#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace skyloom::rooms {

/// The bytes of state that a client may still be sent. What it leaves unused is saved up, to a second's worth. One
/// thread.
class Budget {
public:
    struct Rate {
        double per_second = INFINITY;
        double per_tick = INFINITY;
    };

    void refill(Rate rate, std::int64_t tick) {
        rate_ = rate;
        if (tick > tick_) left_ += rate.per_tick * static_cast<double>(tick - tick_);
        left_ = std::min(left_, rate.per_second);
        tick_ = tick;
    }

    bool covers(std::size_t bytes) const { return static_cast<double>(bytes) <= left_; }
    bool is_spent() const { return left_ <= 0; }

    /// A piece that is larger than what is left overdraws it, but for no longer than a second.
    void spend(std::size_t bytes) { left_ -= std::min(static_cast<double>(bytes), rate_.per_second); }
    /// For what is sent whatever its size. That may take half of the budget, so it cannot starve the rest.
    void spend_on_essentials(std::size_t bytes) { left_ -= std::min(static_cast<double>(bytes), rate_.per_tick / 2); }

private:
    Rate rate_;
    double left_ = INFINITY;
    std::int64_t tick_ = 0;
};

}  // namespace skyloom::rooms
