#include "services/rooms/sync/viewer.h"

#include <algorithm>
#include <utility>

namespace skyloom::rooms {

namespace {

/// Of the entities that wait for the budget, the furthest waits this many times as long as one at the focus.
constexpr double longest_wait = 8;
/// So that a long backlog costs little in each tick, it is considered this many at a time, in turn.
constexpr std::size_t most_considered = 2048;

}  // namespace

bool Viewer::turn(const Sight& sight, const Round& round, std::size_t changes) {
    const bool has_range = sight.radius != INFINITY;
    const bool has_turned = sight.radius != sight_.radius || (has_range && sight.focus != sight_.focus);
    const bool is_first = !std::exchange(has_looked_, true);
    const bool starts_events = !std::exchange(wants_events_, round.wants_events) && round.wants_events;
    sight_ = sight;
    return is_first || has_turned || starts_events || (has_range && changes > 4 * slots_.size());
}

bool Viewer::sees(const Entity& entity) const {
    if (entity.is_removed) return false;
    if (sight_.radius == INFINITY || !entity.point || entity.owner() == player_) return true;
    return sight_.focus && sight_.radius >= 0 && entity.point->is_within(sight_.radius, *sight_.focus);
}

/// Where the slot of that id is or would be, which is not before `from`.
std::size_t Viewer::place_of(std::int64_t id, std::size_t from) const {
    if (from == slots_.size() || slots_[from].id >= id) return from;
    const auto rest = std::span(slots_).subspan(from + 1);
    if (rest.empty() || rest.front().id >= id) return from + 1;
    return from + 1 + (std::ranges::lower_bound(rest, id, {}, &Slot::id) - rest.begin());
}

[[gnu::flatten]] void Viewer::look_at_all(std::span<Entity* const> visible, Round& round) {
    const std::uint64_t look = ++round.looks;
    for (Entity* entity : visible) entity->look = look;
    for (Slot& slot : slots_) {
        if (slot.entity == nullptr) continue;
        std::exchange(slot.entity->look, 0) == look ? see(slot, *slot.entity, round) : lose(slot, round);
    }
    round.arrivals.clear();
    for (Entity* entity : visible) {
        if (std::exchange(entity->look, 0) == look) round.arrivals.push_back(entity);
    }
    std::ranges::sort(round.arrivals, {}, &Entity::id);
    admit_arrivals(round);
}

[[gnu::flatten]] void Viewer::look_at_changes(std::span<Entity* const> changed, Round& round) {
    round.arrivals.clear();
    std::size_t place = 0;
    for (Entity* entity : changed) {
        place = place_of(entity->id(), place);
        if (place < slots_.size() && slots_[place].entity == entity) {
            sees(*entity) ? see(slots_[place], *entity, round) : lose(slots_[place], round);
        } else if (sees(*entity)) {
            round.arrivals.push_back(entity);
        }
    }
    admit_arrivals(round);
}

[[gnu::noinline]] void Viewer::admit_arrivals(Round& round) {
    const std::size_t known = slots_.size();
    for (Entity* entity : round.arrivals) {
        const std::size_t place =
            std::ranges::lower_bound(slots_.data(), slots_.data() + known, entity->id(), {}, &Slot::id) - slots_.data();
        const bool has_slot = place < known && slots_[place].id == entity->id();
        see(has_slot ? slots_[place] : slots_.emplace_back(Slot{.id = entity->id()}), *entity, round);
    }
    const bool is_in_order = known == 0 || known == slots_.size() || slots_[known - 1].id < slots_[known].id;
    if (!is_in_order || 2 * unused_ > slots_.size()) rearrange(known);
}

/// Merges the slots after the first `in_order` with those, and drops the unused ones.
void Viewer::rearrange(std::size_t in_order) {
    std::ranges::inplace_merge(slots_, slots_.begin() + static_cast<std::ptrdiff_t>(in_order), {}, &Slot::id);
    std::erase_if(slots_, [](const Slot& slot) { return slot.is_unused(); });
    unused_ = 0;
    owed_.clear();
    waiting_.clear();
    for (std::uint32_t place = 0; place < slots_.size(); ++place) {
        if (slots_[place].owed_since != 0)
            slots_[place].is_waiting ? waiting_.push_back(place) : owed_.push_back(place);
    }
    if (waiting_.size() <= most_considered) return;
    std::ranges::stable_sort(waiting_, {}, [&](std::uint32_t place) { return slots_[place].owed_since; });
}

void Viewer::see(Slot& slot, Entity& entity, Round& round) {
    slot.entity = &entity;
    if (round.wants_events && slot.id != Entity::state_id && !std::exchange(slot.is_told, true)) {
        round.events.push_back({player_, slot.id, true});
    }
    const Form form = entity.form_for(player_);
    if (form != slot.mirrored.form) slot.mirrored = {.form = form};
    if (entity.changed_at(form) > slot.mirrored.version) owe(slot, round.version);
}

void Viewer::lose(Slot& slot, Round& round) {
    slot.entity = nullptr;
    slot.mirrored = {};
    if (slot.is_unused()) ++unused_;
    if (std::exchange(slot.is_told, false) && round.wants_events) round.events.push_back({player_, slot.id, false});
    owe(slot, round.version);
}

void Viewer::owe(Slot& slot, Version now) {
    if (slot.owed_since == 0) {
        slot.owed_since = now;
    } else if (slot.is_waiting && (slot.entity == nullptr || is_essential(*slot.entity))) {
        slot.is_waiting = false;
    } else {
        return;
    }
    owed_.push_back(static_cast<std::uint32_t>(&slot - slots_.data()));
}

void Viewer::recall_waiting(std::size_t most) {
    for (; most > 0 && !waiting_.empty(); --most, waiting_.pop_front()) {
        if (std::exchange(slots_[waiting_.front()].is_waiting, false)) owed_.push_back(waiting_.front());
    }
}

void Viewer::restart(std::int64_t stream, Version now) {
    stream_ = stream;
    context_ = {};
    for (Slot& slot : slots_) {
        if (std::exchange(slot.is_on_client, false) && slot.entity == nullptr) ++unused_;
        slot.mirrored = {.form = slot.mirrored.form};
        owe(slot, now);
    }
}

/// A prediction needs the player's entity in the frame that tells of its input.
bool Viewer::is_essential(const Entity& entity) const {
    return entity.id() == Entity::state_id || entity.owner() == player_ ||
           (sight_.focus_table != nullptr && entity.table() == sight_.focus_table);
}

/// Returns the size of its piece.
std::size_t Viewer::choose(Slot& slot, FrameWriter& writer) const {
    slot.piece = &slot.entity->piece(writer, slot.mirrored);
    return slot.piece->size();
}

[[gnu::flatten]] void Viewer::choose_all_that_fit(FrameWriter& writer, const Round& round) {
    budget_.refill(round.budget, round.frame.tick);
    std::size_t essential = 0;
    std::size_t other = 0;
    const bool has_no_limit = round.frame.is_snapshot || round.budget.per_tick == INFINITY;
    // After a frame that was cut short, it seldom pays to try whether all would fit.
    bool fits = waiting_.empty();
    recall_waiting(has_no_limit ? SIZE_MAX : budget_.is_spent() ? 0 : most_considered);
    for (const std::uint32_t place : owed_) {
        Slot* slot = &slots_[place];
        if (slot->entity == nullptr) continue;
        if (has_no_limit || is_essential(*slot->entity)) {
            essential += choose(*slot, writer);
        } else if (fits) {
            fits = budget_.covers(other += choose(*slot, writer));
        }
    }
    budget_.spend_on_essentials(essential);
    if (fits || has_no_limit) return budget_.spend(other);
    choose_by_priority(writer, round.version);
}

[[gnu::noinline]] void Viewer::choose_by_priority(FrameWriter& writer, Version now) {
    struct Candidate {
        double priority;
        Slot* slot;

        bool operator<(const Candidate& other) const {
            return priority != other.priority ? priority < other.priority : slot->id > other.slot->id;
        }
    };
    std::vector<Candidate> queue;
    queue.reserve(owed_.size());
    double furthest = std::numeric_limits<double>::min();
    for (const std::uint32_t place : owed_) {
        Slot* slot = &slots_[place];
        if (slot->entity == nullptr || is_essential(*slot->entity)) continue;
        slot->piece = nullptr;
        const std::optional<Point>& point = slot->entity->point;
        const double distance = point && sight_.focus ? point->distance_to(*sight_.focus) : 0;
        furthest = std::max(furthest, distance);
        queue.push_back({distance, slot});
    }
    for (auto& [priority, slot] : queue) {
        priority = static_cast<double>(now - slot->owed_since + 1) / (1 + (longest_wait - 1) * (priority / furthest));
    }
    std::make_heap(queue.begin(), queue.end());
    for (; !queue.empty() && !budget_.is_spent(); queue.pop_back()) {
        std::pop_heap(queue.begin(), queue.end());
        budget_.spend(choose(*queue.back().slot, writer));
    }
}

/// Moves what has been chosen, and what has gone, from `owed_` to the frame. The rest waits.
void Viewer::fill(Frame& frame) {
    const auto rest = std::is_sorted_until(owed_.begin(), owed_.end());
    std::sort(rest, owed_.end());
    std::inplace_merge(owed_.begin(), rest, owed_.end());
    frame.gone.clear();
    frame.whole.clear();
    frame.change.clear();
    for (const std::uint32_t place : owed_) {
        Slot& slot = slots_[place];
        if (slot.entity == nullptr) {
            if (std::exchange(slot.is_on_client, false)) frame.gone.push_back(slot.id), ++unused_;
            slot.owed_since = 0;
        } else if (const Piece* piece = std::exchange(slot.piece, nullptr)) {
            (piece->is_whole ? frame.whole : frame.change).push_back({slot.id, piece});
            slot.mirrored.version = slot.entity->changed_at(slot.mirrored.form);
            if (piece->is_whole) slot.mirrored.whole_at = slot.mirrored.version;
            slot.is_on_client = true;
            slot.owed_since = 0;
        } else {
            slot.is_waiting = true;
            waiting_.push_back(place);
        }
    }
    owed_.clear();
}

std::string_view Viewer::write_frame(std::int64_t stream, FrameWriter& writer, Round& round) {
    Frame& frame = round.frame;
    frame.is_snapshot = stream != stream_;
    if (frame.is_snapshot) restart(stream, round.version);
    choose_all_that_fit(writer, round);
    fill(frame);
    frame.is_partial = !waiting_.empty();
    frame.input = input_;
    const bool is_stop = std::exchange(owes_stop_, writer.tells_of_stops() && frame.has_entities());
    if (!frame.has_entities() && !is_stop && input_ == context_.input) return {};

    const std::string_view body = writer.write_frame(frame, context_);
    context_.tick = frame.tick;
    context_.input = input_;
    return body;
}

}  // namespace skyloom::rooms
