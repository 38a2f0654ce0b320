#pragma once

#include <cstdint>

#include "framework/lua/dispatch/dispatcher.h"

namespace skyloom::lua {

/// Shrinks a service's pools, and runs its collector when Lua would do so late or never: Lua collects only as it
/// allocates, so not in a quiet service. That service's turns only.
class Housekeeper {
public:
    /// Its timer's session. Those of programs are positive.
    static constexpr Session session = -1;

    Housekeeper(Service& service, Vm& vm, Dispatcher& dispatcher)
        : service_(service), vm_(vm), dispatcher_(dispatcher) {}

    /// Counts the requests that response functions hold. One that is dropped fails its caller once it is collected.
    void count_held(int change) { held_requests_ += change; }

    void after_message(std::size_t size, bool has_more) {
        if (size >= large_message) largest_message_ = std::max(largest_message_, size);
        if (has_more || burst_length_ > 0) collect_after_burst(has_more);
    }

    /// After any of the program's code has run.
    void after_work() {
        may_have_dropped_ = held_requests_ > 0;
        if (has_work()) set_timer();
    }

    /// When its timer fires.
    void tidy();

private:
    static constexpr std::size_t large_message = std::size_t{256} << 10U;

    bool has_work() const { return may_have_dropped_ || largest_message_ > 0 || dispatcher_.has_surplus(); }
    void set_timer();
    void collect(bool pools_have_shrunk);
    void step_cycle();
    void collect_after_burst(bool has_more);

    int held_requests_ = 0;
    std::uint32_t burst_length_ = 0;
    bool may_have_dropped_ = false;
    bool has_timer_ = false;
    /// How many cycles of the incremental collector remain to be stepped through.
    int cycles_owed_ = 0;
    /// Quiet seconds since a request may have been dropped.
    std::uint32_t quiet_seconds_ = 0;
    /// The service's count of messages when the timer was set.
    std::uint32_t messages_before_ = 0;
    /// The largest message whose values may still be uncollected, or 0.
    std::size_t largest_message_ = 0;
    std::size_t memory_before_burst_ = 0;
    Service& service_;
    Vm& vm_;
    Dispatcher& dispatcher_;
};

}  // namespace skyloom::lua
