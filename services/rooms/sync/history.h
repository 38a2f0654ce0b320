#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "services/rooms/sync/entity.h"

namespace skyloom::rooms {

/// Keeps the entities' trails, and knows how far from its trail each may be by now. One thread.
class History {
public:
    /// A longer move in one tick is a leap.
    explicit History(double longest_step) : longest_step_(longest_step) {}

    /// After its `point` has changed, or it has jumped.
    void note_move(Entity& entity);
    /// Notes that the entities are where they are at the end of that tick. Nothing before `oldest` will be asked for.
    void end_tick(std::int64_t tick, std::int64_t oldest);
    /// After `end_tick`: lets go of those that have been removed.
    void drop_removed(std::span<Entity* const> changed);

    /// Any entity is within this distance of where it was at that tick, unless it has leapt.
    double reach_since(double tick) const;
    /// Appends those that may have leapt.
    void collect_leapers(std::vector<Entity*>& found) const;

private:
    static constexpr std::int64_t this_tick = INT64_MAX;

    struct Step {
        std::int64_t tick;
        double longest;
    };

    double longest_step_;
    /// Those with `has_moved`.
    std::vector<Entity*> moved_;
    /// Those whose trail is not empty.
    std::vector<Entity*> trailing_;
    /// The tick at which the trails are next shortened.
    std::int64_t trim_at_ = 0;
    /// The longest step of this tick, and of the recent ones.
    double step_ = 0;
    std::deque<Step> steps_;
    /// With the tick of the last leap.
    boost::unordered_flat_map<Entity*, std::int64_t> leapers_;
};

}  // namespace skyloom::rooms
