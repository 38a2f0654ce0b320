#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "framework/core/memory/prefetch.h"
#include "services/rooms/sync/grid.h"

namespace skyloom::rooms {

/// Where an entity was at the end of each recent tick. It takes no memory while the entity stands still. One thread.
class Trail {
public:
    bool empty() const { return moves_.empty(); }

    void prefetch_end() const { prefetch(moves_.data() + moves_.size(), 1); }
    std::optional<Point> latest() const { return latest_; }

    /// Has the next `record` count its move as a jump.
    void mark_jump() { has_jumped_ = true; }

    /// With no point, it has no position.
    void record(std::int64_t tick, std::optional<Point> point) {
        if (point != latest_) moves_.push_back({tick, std::exchange(latest_, point), has_jumped_});
        has_jumped_ = false;
    }

    /// Nothing before that tick will be asked for.
    void forget_before(std::int64_t tick) {
        moves_.erase(moves_.begin(), first_after(tick));
        if (moves_.empty()) moves_.shrink_to_fit();
    }

    /// Between two ticks it is on the line between them, where a client draws it, unless it jumped.
    std::optional<Point> at(double tick) const {
        const auto whole = static_cast<std::int64_t>(std::floor(tick));
        const std::optional<Point> from = at_end_of(whole);
        const std::optional<Point> to = at_end_of(whole + 1);
        if (!from || !to || from == to || first_after(whole)->is_jump) return from;
        const double part = tick - std::floor(tick);
        return Point{std::lerp(from->x, to->x, part), std::lerp(from->y, to->y, part)};
    }

private:
    struct Move {
        std::int64_t tick;
        std::optional<Point> from;
        bool is_jump;
    };

    std::vector<Move>::const_iterator first_after(std::int64_t tick) const {
        return std::ranges::upper_bound(moves_, tick, {}, &Move::tick);
    }

    std::optional<Point> at_end_of(std::int64_t tick) const {
        const auto next = first_after(tick);
        return next != moves_.end() ? next->from : latest_;
    }

    std::vector<Move> moves_;
    std::optional<Point> latest_;
    bool has_jumped_ = false;
};

}  // namespace skyloom::rooms
