// The bad link that `--latency` and `--jitter` simulate.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <random>

#include "framework/core/actor/node.h"

namespace skyloom::net {

enum class Direction : std::uint8_t { to_server, to_client };

/// What all delayed connections of a node share: how long a trip takes, and how many are under way. Any thread.
class LinkDelay {
public:
    /// Null if the node was given neither flag. Under `skyloom test`, the seed decides the jitter.
    static std::unique_ptr<LinkDelay> of(Node& node);

    /// A round trip takes from `latency` to `latency + jitter`, half in each direction.
    LinkDelay(const Clock& clock, Milliseconds latency, Milliseconds jitter, std::uint32_t seed)
        : clock_(clock), latency_(latency), jitter_(jitter), random_(seed) {}

    Nanoseconds now() const { return clock_.now(); }
    /// Picks the time at which something that is sent now arrives.
    Nanoseconds next_arrival(Direction direction);
    Milliseconds longest(Direction direction) const;
    Milliseconds longest_round_trip() const { return latency_ + jitter_; }

    /// Whether any connection has bytes, or the end of its stream, that are not yet due.
    bool has_in_flight(Direction direction) const { return in_flight_[static_cast<std::size_t>(direction)] != 0; }
    void count_in_flight(Direction direction, std::int64_t change) {
        in_flight_[static_cast<std::size_t>(direction)] += change;
    }

private:
    const Clock& clock_;
    const Milliseconds latency_;
    const Milliseconds jitter_;
    std::array<std::atomic<std::int64_t>, 2> in_flight_{};
    std::mutex mutex_;
    std::mt19937 random_;
};

}  // namespace skyloom::net
