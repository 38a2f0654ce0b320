// Time as Skynet's API counts it: a start in whole seconds, and hundredths of a second since then.
#pragma once

#include <cstdint>

#include "framework/core/scheduler/clock.h"

namespace skyloom {

/// The system's time at the start, in whole seconds.
inline std::chrono::seconds first_start_time(const Clock& clock) {
    return std::chrono::floor<std::chrono::seconds>(clock.started_at().time_since_epoch());
}

/// It follows each jump of the system's clock, so that `starttime + now / 100` stays the time of day.
inline std::chrono::seconds stepped_start_time(const Clock& clock) {
    const WallTime unstepped = clock.started_at() + clock.now();
    return first_start_time(clock) + std::chrono::round<std::chrono::seconds>(clock.wall_time() - unstepped);
}

/// Counted from the whole second of the start. A jump of the system's clock does not move it.
inline std::int64_t hundredths_since_start(const Clock& clock) {
    return (clock.started_at().time_since_epoch() - first_start_time(clock) + clock.now()) / Milliseconds(10);
}

}  // namespace skyloom
