#pragma once

#include <cstdint>

#include "framework/lua/dispatch/dispatcher.h"

namespace skyloom::lua {

/// Shrinks a service's pools, and runs its collector where allocation alone would do so late or never: Lua's pace
/// stops when the service falls quiet. That service's turns only.
class Housekeeper {
public:
    /// Of its timer. Programs' own sessions are positive.
    static constexpr Session session = -1;

    Housekeeper(Service& service, Vm& vm, Dispatcher& dispatcher)
        : service_(service), vm_(vm), dispatcher_(dispatcher) {}

    /// Counts the requests that response functions hold. One that is dropped fails its caller once it is collected.
    void count_held(int change) { held_requests_ += change; }

    void after_message(std::size_t size, bool more_is_in_hand) {
        if (size >= large_message) largest_message_ = std::max(largest_message_, size);
        if (more_is_in_hand || burst_length_ > 0) collect_after_burst(more_is_in_hand);
    }

    /// After any of the program's code has run.
    void after_work() {
        may_have_dropped_ = held_requests_ > 0;
        if (has_chores()) set_timer();
    }

    /// When its timer fires.
    void tidy();

private:
    static constexpr std::size_t large_message = std::size_t{256} << 10U;

    bool has_chores() const { return may_have_dropped_ || largest_message_ > 0 || dispatcher_.has_surplus(); }
    void set_timer();
    void collect(bool pools_have_shrunk);
    void go_on_with_cycle();
    void collect_after_burst(bool more_is_in_hand);

    int held_requests_ = 0;
    std::uint32_t burst_length_ = 0;
    bool may_have_dropped_ = false;
    bool has_timer_ = false;
    /// Of the incremental collector, which it is taking through them in steps.
    int cycles_owed_ = 0;
    /// Those that it has spent with a request that may have been dropped.
    std::uint32_t quiet_seconds_ = 0;
    /// The service's count of messages when the timer was set.
    std::uint32_t messages_before_ = 0;
    /// Of the large ones whose values may still lie in the heap.
    std::size_t largest_message_ = 0;
    std::size_t memory_before_burst_ = 0;
    Service& service_;
    Vm& vm_;
    Dispatcher& dispatcher_;
};

}  // namespace skyloom::lua
