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
    /// The session of a response that stands for `note_replaced`. It holds the size, packed.
    static constexpr Session replaced_session = -2;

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

    /// A frozen table of this size, which the service may hold, has a newer version. Only a full collection lets go of
    /// one, so that runs when their sizes add up to the heap's, which bounds both the waste and the work.
    void note_replaced(std::size_t bytes);
    /// Collects at once if far more has been replaced, as by a handler that takes version after version.
    void collect_if_swamped(lua_State* L);

    /// Whether this response is for the housekeeper, which has then dealt with it.
    bool receive(const Message& response) { return response.session < 0 && handle(response); }

private:
    static constexpr std::size_t large_message = std::size_t{256} << 10U;
    static constexpr std::size_t least_replaced = std::size_t{256} << 10U;

    bool holds_much_replaced() const { return replaced_bytes_ >= least_replaced && replaced_bytes_ >= vm_.memory(); }
    bool has_work() const {
        return may_have_dropped_ || largest_message_ > 0 || dispatcher_.has_surplus() || holds_much_replaced();
    }
    bool handle(const Message& response);
    void tidy();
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
    std::size_t replaced_bytes_ = 0;
    Service& service_;
    Vm& vm_;
    Dispatcher& dispatcher_;
};

}  // namespace skyloom::lua
