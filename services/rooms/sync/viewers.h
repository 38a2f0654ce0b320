#pragma once

#include "services/gateway/room_link.h"
#include "services/rooms/sync/world.h"

namespace skyloom::rooms {

/// How a room reaches players, of whom it knows only the ids.
class Audience {
public:
    virtual ~Audience() = default;

    /// Nothing while the player's client can take no frame.
    virtual std::optional<gateway::FramePermit> next_frame(std::int64_t player) = 0;
    /// To the player of the last `next_frame`. Returns how many bytes that is.
    virtual std::size_t send_frame(gateway::FramePermit permit, std::string_view body) = 0;
};

/// The players who watch a world. Nothing here raises. Only its room's service may call it.
class Viewers {
public:
    struct Settings {
        std::int64_t tick;
        /// For a player that has no `view` of its own.
        double view;
        Budget::Rate budget;
        bool wants_events;
    };

    struct Traffic {
        std::size_t frames = 0;
        std::size_t bytes = 0;
        /// Frames that a client could not take.
        std::size_t held_back = 0;
        /// Frames that left entities waiting for the budget.
        std::size_t partial = 0;
    };

    /// `room` is the JSON that introduces it to a client.
    explicit Viewers(const std::string& room) : json_(make_json_writer(room)), binary_(make_binary_writer(room)) {}

    void add(std::int64_t player) { viewers_.insert_or_assign(player, Viewer(player)); }
    void remove(std::int64_t player) { viewers_.erase(player); }
    void set_input(std::int64_t player, std::int64_t input);

    /// After each `World::read`: sends each player its frame. `players` is the absolute index of `room.players`.
    /// Returns whether all clients are up to date.
    bool send(lua_State* L, int players, const PositionReader& positions, World& world, const Settings& settings,
              Audience& audience);

    /// The events of the last `send`.
    std::span<const ViewEvent> events() const { return round_.events; }
    Traffic traffic() const { return traffic_; }

private:
    void look(std::int64_t player, Viewer& viewer, const Sight& sight, World& world);

    std::map<std::int64_t, Viewer> viewers_;
    std::unique_ptr<FrameWriter> json_;
    std::unique_ptr<FrameWriter> binary_;
    Round round_;
    Traffic traffic_;
};

}  // namespace skyloom::rooms
