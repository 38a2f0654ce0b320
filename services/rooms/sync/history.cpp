#include "services/rooms/sync/history.h"

namespace skyloom::rooms {

void History::note_move(Entity& entity) {
    if (!entity.has_moved) moved_.push_back(&entity);
    entity.has_moved = true;
    const std::optional<Point> from = entity.trail.latest();
    if (!from) return;
    if (entity.point && entity.point->is_within(longest_step_, *from)) {
        step_ = std::max(step_, entity.point->distance_to(*from));
    } else {
        leapers_[&entity] = this_tick;
    }
}

void History::end_tick(std::int64_t tick, std::int64_t oldest) {
    for (Entity* entity : moved_) {
        const bool was_trailing = !entity->trail.empty();
        entity->trail.record(tick, entity->point);
        entity->has_moved = false;
        if (!was_trailing && !entity->trail.empty()) trailing_.push_back(entity);
    }
    moved_.clear();
    if (step_ > 0) steps_.push_back({tick, std::exchange(step_, 0)});
    while (!steps_.empty() && steps_.front().tick <= oldest) steps_.pop_front();
    if (!leapers_.empty()) {
        for (auto& [entity, leapt_at] : leapers_) leapt_at = std::min(leapt_at, tick);
        boost::unordered::erase_if(leapers_, [&](const auto& each) { return each.second <= oldest; });
        if (leapers_.empty()) leapers_.rehash(0);
    }

    // Seldom, since this reads every trail.
    if (tick < trim_at_) return;
    trim_at_ = tick + 1 + (tick - oldest);
    std::erase_if(trailing_, [&](Entity* entity) {
        entity->trail.forget_before(oldest);
        return entity->trail.empty();
    });
}

void History::drop_removed(std::span<Entity* const> changed) {
    const auto is_trailing = [](const Entity* entity) { return entity->is_removed && !entity->trail.empty(); };
    if (std::ranges::any_of(changed, is_trailing)) std::erase_if(trailing_, is_trailing);
    for (Entity* entity : changed) {
        if (entity->is_removed) leapers_.erase(entity);
    }
}

double History::reach_since(double tick) const {
    double reach = step_;
    for (const Step& step : steps_) reach += static_cast<double>(step.tick) > tick ? step.longest : 0;
    // So that rounding loses no entity at the very edge.
    return reach * 1.001;
}

void History::collect_leapers(std::vector<Entity*>& found) const {
    for (const auto& [entity, leapt_at] : leapers_) found.push_back(entity);
}

}  // namespace skyloom::rooms
