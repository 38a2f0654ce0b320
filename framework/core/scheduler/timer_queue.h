#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "framework/core/actor/address.h"
#include "framework/core/scheduler/clock.h"

namespace skyloom {

struct TimerId {
    Milliseconds deadline{};
    std::uint32_t place = 0;
    Session session = 0;
};

/// One service's timers, by deadline and then by creation. Only that service's turns touch it.
class TimerQueue {
public:
    TimerId add(Milliseconds deadline, Session session);

    /// False if the timer is no longer here.
    bool cancel(const TimerId& id);

    std::optional<Milliseconds> earliest() const;

    /// Removes the timers of the earliest deadline. A cancelled one shows as session 0.
    std::vector<Session> take_earliest();

private:
    struct Bucket {
        std::vector<Session> sessions;
        std::uint32_t live = 0;
    };

    std::map<Milliseconds, Bucket> buckets_;
};

}  // namespace skyloom
