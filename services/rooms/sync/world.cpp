#include "services/rooms/sync/world.h"

#include <algorithm>
#include <cmath>

#include "services/wire/frame_head.h"
#include "services/wire/value.h"

namespace skyloom::rooms {

void World::expect_idle() const {
    if (reading_) throw Error("the room cannot be used while its state is being read");
}

void World::place(std::int64_t id, std::optional<Point> point) {
    expect_idle();
    if (entities_.empty() || id > entities_.back()->id()) {
        grid_.place(*entities_.emplace_back(std::make_unique<Entity>(id)), point);
        return;
    }
    const auto found = std::ranges::lower_bound(entities_, id, {}, &Entity::id);
    if ((*found)->id() == id) grid_.place(**found, point);
}

void World::sort_found() {
    std::ranges::sort(found_, {}, &EntityRef::id);
    const auto same = [](const EntityRef& one, const EntityRef& other) { return one.id == other.id; };
    found_.erase(std::unique(found_.begin(), found_.end(), same), found_.end());
}

std::span<const EntityRef> World::candidates(double radius, Point centre) {
    expect_idle();
    found_.clear();
    grid_.collect(radius + grid_.cell_size(), centre, found_);
    sort_found();
    return found_;
}

void World::set_rules(FieldRules rules) {
    if (rules == rules_) return;
    rules_ = std::move(rules);
    private_names_.clear();
    for (const auto& [name, rule] : rules_) {
        if (rule.is_private) private_names_.push_back(name);
    }
    state_.forget(draft_.version + 1);
    for (const auto& entity : entities_) entity->forget(draft_.version + 1);
}

void World::read_entity(lua_State* L, Entity& entity, int table, const Privacy& privacy) {
    struct Reading {
        bool& flag;
        ~Reading() { flag = false; }
    } const reading{reading_ = true};
    try {
        entity.read(L, table, rules_, privacy, draft_.version);
    } catch (const wire::ValueError& error) {
        const std::string root = &entity == &state_ ? "room.state" : fmt::format("room.entities[{}]", entity.id());
        throw Error("cannot send the state: {} (a field whose name starts with _ is not sent)", error.describe(root));
    }
}

void World::locate(lua_State* L, int entities, const PositionReader& positions) {
    expect_idle();
    std::erase_if(entities_, [&](const std::unique_ptr<Entity>& entity) {
        const bool removed = lua_rawgeti(L, entities, entity->id()) != LUA_TTABLE;
        grid_.place(*entity, positions.point_of(lua_gettop(L)));
        lua_pop(L, 1);
        return removed;
    });
}

void World::read(lua_State* L, Tables tables, const PositionReader& positions) {
    locate(L, tables.entities, positions);
    ++draft_.version;
    const Privacy privacy{private_names_, &positions, tables.spawned, tables.state};
    read_entity(L, state_, tables.state, privacy);
    everything_ = unplaced_ = {{Entity::state_id, &state_}};
    for (auto& viewer : viewers_) viewer.second.owned.clear();
    for (const auto& entity : entities_) {
        if (lua_rawgeti(L, tables.entities, entity->id()) == LUA_TTABLE) {
            read_entity(L, *entity, lua_gettop(L), privacy);
        }
        lua_pop(L, 1);
        const EntityRef ref{entity->id(), entity.get()};
        everything_.push_back(ref);
        if (!entity->grid_slot.taken) unplaced_.push_back(ref);
        if (entity->owner() == 0) continue;
        if (const auto owner = viewers_.find(entity->owner()); owner != viewers_.end()) {
            owner->second.owned.push_back(ref);
        }
    }
}

std::span<const EntityRef> World::sight_of(const Viewer& viewer, double radius, std::optional<Point> focus) {
    if (radius == INFINITY) return everything_;
    found_ = unplaced_;
    found_.insert(found_.end(), viewer.owned.begin(), viewer.owned.end());
    if (focus && radius >= 0) grid_.collect(radius, *focus, found_);
    sort_found();
    return found_;
}

void World::send(lua_State* L, Tables tables, const PositionReader& positions, std::optional<double> view,
                 std::int64_t tick, Audience& audience, bool wants_events) {
    draft_.tick = tick;
    events_.clear();
    for (auto& [player, viewer] : viewers_) {
        const std::optional<gateway::FramePermit> turn = audience.next_frame(player);
        if (!turn) ++traffic_.held_back;
        if (!turn && !wants_events) continue;

        lua_rawgeti(L, tables.players, player);
        const double radius = positions.view_of(lua_gettop(L)).value_or(view.value_or(INFINITY));
        const std::optional<Point> focus = positions.focus_of(lua_gettop(L));
        lua_pop(L, 1);
        const std::span<const EntityRef> sight = sight_of(viewer, radius, focus);
        if (wants_events) viewer.compare(sight, events_);
        if (!turn) continue;

        const std::string_view body = viewer.write_frame(sight, turn->stream, draft_);
        if (body.empty()) continue;
        const wire::FrameHead head(turn->number);
        audience.send_frame(*turn, head.text(), body);
        ++traffic_.frames;
        traffic_.bytes += head.text().size() + body.size();
    }
}

}  // namespace skyloom::rooms
