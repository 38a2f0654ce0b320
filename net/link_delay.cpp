#include "net/link_delay.h"

namespace skyloom::net {

namespace {

/// Timers count whole milliseconds, so an odd one goes to the client's half.
Milliseconds half_of(Milliseconds round_trip, Direction direction) {
    return direction == Direction::to_server ? round_trip / 2 : round_trip - round_trip / 2;
}

}  // namespace

std::unique_ptr<LinkDelay> LinkDelay::of(Node& node) {
    const Milliseconds latency(node.settings().state(&NodeState::latency_ms));
    const Milliseconds jitter(node.settings().state(&NodeState::jitter_ms));
    if (latency + jitter == Milliseconds::zero()) return nullptr;
    const auto test_seed = node.settings().state(&NodeState::test_seed);
    const auto seed = test_seed ? static_cast<std::uint32_t>(*test_seed) : std::random_device()();
    return std::make_unique<LinkDelay>(node.clock(), latency, jitter, seed);
}

Nanoseconds LinkDelay::next_arrival(Direction direction) {
    std::uniform_int_distribution<Milliseconds::rep> extra(0, half_of(jitter_, direction).count());
    const std::lock_guard lock(mutex_);
    return now() + half_of(latency_, direction) + Milliseconds(extra(random_));
}

Milliseconds LinkDelay::longest(Direction direction) const {
    return half_of(latency_, direction) + half_of(jitter_, direction);
}

}  // namespace skyloom::net
