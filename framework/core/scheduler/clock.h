#pragma once

#include <atomic>
#include <chrono>

namespace skyloom {

using Nanoseconds = std::chrono::nanoseconds;
using Milliseconds = std::chrono::milliseconds;
using WallTime = std::chrono::system_clock::time_point;

/// The time as a node's services see it. Any thread.
class Clock {
public:
    virtual ~Clock() = default;

    /// The time since the start. It never goes back.
    virtual Nanoseconds now() const = 0;
    /// The time of day at the start.
    virtual WallTime started_at() const = 0;
    /// The time of day. It jumps when the system's clock is set, so it measures no duration.
    virtual WallTime wall_time() const { return started_at() + now(); }
};

class SystemClock final : public Clock {
public:
    Nanoseconds now() const override { return std::chrono::steady_clock::now() - start_; }
    WallTime started_at() const override { return started_at_; }
    WallTime wall_time() const override { return std::chrono::system_clock::now(); }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    WallTime started_at_ = std::chrono::system_clock::now();
};

/// Stands still until it is moved.
class VirtualClock final : public Clock {
public:
    explicit VirtualClock(WallTime started_at = {}) : started_at_(started_at) {}

    Nanoseconds now() const override { return now_; }
    WallTime started_at() const override { return started_at_; }

    void advance_to(Nanoseconds time) { now_ = std::max(now(), time); }

private:
    std::atomic<Nanoseconds> now_{};
    WallTime started_at_;
};

}  // namespace skyloom
