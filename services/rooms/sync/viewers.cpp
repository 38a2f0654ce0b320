#include "services/rooms/sync/viewers.h"

#include <algorithm>

namespace skyloom::rooms {

namespace {

Sight sight_of(lua_State* L, int players, std::int64_t player, const PositionReader& positions, double view) {
    lua_rawgeti(L, players, player);
    const int fields = lua_gettop(L);
    positions.push_focus(fields);
    const Sight sight{positions.view_of(fields).value_or(view), positions.point_of(fields + 1), lua_topointer(L, -1)};
    lua_pop(L, 2);
    return sight;
}

bool is_connected(lua_State* L, int players, std::int64_t player, const PositionReader& positions) {
    lua_rawgeti(L, players, player);
    const bool is = positions.is_connected(lua_gettop(L));
    lua_pop(L, 1);
    return is;
}

}  // namespace

void Viewers::set_input(std::int64_t player, std::int64_t input) {
    if (const auto found = viewers_.find(player); found != viewers_.end()) found->second.set_input(input);
}

void Viewers::look(std::int64_t player, Viewer& viewer, const Sight& sight, World& world) {
    const std::size_t earlier_events = round_.events.size();
    if (viewer.turn(sight, round_, world.changed().size())) {
        viewer.look_at_all(world.visible_to(player, sight), round_);
    } else {
        viewer.look_at_changes(world.changed(), round_);
    }
    std::ranges::sort(std::span(round_.events).subspan(earlier_events), {}, &ViewEvent::entity);
}

bool Viewers::send(lua_State* L, int players, const PositionReader& positions, World& world, const Settings& settings,
                   Audience& audience) {
    round_.version = world.version();
    round_.frame.tick = settings.tick;
    round_.budget = settings.budget;
    round_.wants_events = settings.wants_events;
    round_.events.clear();
    bool are_up_to_date = true;
    for (auto& [player, viewer] : viewers_) {
        viewer.prefetch_slots();
        look(player, viewer, sight_of(L, players, player, positions, settings.view), world);
        const std::optional<gateway::FramePermit> permit = audience.next_frame(player);
        if (!permit) {
            ++traffic_.held_back;
            // The room hears when a player comes back, but not when its client has caught up.
            if (is_connected(L, players, player, positions)) are_up_to_date = false;
            continue;
        }
        FrameWriter& writer = permit->format == wire::FrameFormat::binary ? *binary_ : *json_;
        const std::string_view body = viewer.write_frame(permit->stream, writer, round_);
        are_up_to_date = are_up_to_date && !viewer.is_behind();
        if (body.empty()) continue;
        traffic_.bytes += audience.send_frame(*permit, body);
        ++traffic_.frames;
        if (round_.frame.is_partial) ++traffic_.partial;
    }
    return are_up_to_date;
}

}  // namespace skyloom::rooms
