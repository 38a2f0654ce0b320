#pragma once

#include "services/gateway/room_link.h"
#include "services/rooms/sync/viewer.h"

namespace skyloom::rooms {

/// How a world reaches players, of whom it knows only the ids.
class Audience {
public:
    virtual ~Audience() = default;

    /// Nothing while the player's client can take no frame.
    virtual std::optional<gateway::FramePermit> next_frame(std::int64_t player) = 0;
    /// To the player of the last `next_frame`.
    virtual void send_frame(gateway::FramePermit turn, std::string_view head, std::string_view body) = 0;
};

/// A room's entities and the players who watch them. The tables stay in Lua, and each sync finds what has changed in
/// them. Nothing here raises. Only its room's service may call it.
class World {
public:
    /// The absolute indexes of the room's tables on the Lua stack.
    struct Tables {
        int entities;
        int state;
        int players;
        int spawned;
    };

    struct Traffic {
        std::size_t frames = 0;
        std::size_t bytes = 0;
        /// Frames that a client could not take.
        std::size_t held_back = 0;
    };

    /// `room` is the JSON that introduces it to a client.
    World(std::string room, double cell_size) : grid_(cell_size), draft_{.room = std::move(room)} {}

    /// Adds or moves an entity. A new one's id is higher than all before it.
    void place(std::int64_t id, std::optional<Point> point);
    /// In order of id, the entities that were last placed within `radius` and one cell more. Valid until the next call.
    std::span<const EntityRef> candidates(double radius, Point centre);

    void add_viewer(std::int64_t player) { viewers_.insert_or_assign(player, Viewer(player)); }
    void remove_viewer(std::int64_t player) { viewers_.erase(player); }
    void set_rules(FieldRules rules);
    std::span<const std::string> private_names() const { return private_names_; }

    /// Moves every entity in the grid, and drops those that are no longer in the table at `entities`.
    void locate(lua_State* L, int entities, const PositionReader& positions);
    /// Locates and reads every entity. Throws at a field that cannot be sent.
    void read(lua_State* L, Tables tables, const PositionReader& positions);
    /// After `read`: sends each player its frame. With no `view`, a player that has none of its own sees everything.
    void send(lua_State* L, Tables tables, const PositionReader& positions, std::optional<double> view,
              std::int64_t tick, Audience& audience, bool wants_events);

    /// The events of the last `send`.
    std::span<const ViewEvent> events() const { return events_; }
    Traffic traffic() const { return traffic_; }

private:
    void expect_idle() const;
    void read_entity(lua_State* L, Entity& entity, int table, const Privacy& privacy);
    std::span<const EntityRef> sight_of(const Viewer& viewer, double radius, std::optional<Point> focus);
    void sort_found();

    Grid grid_;
    FieldRules rules_;
    std::vector<std::string> private_names_;
    Entity state_{Entity::state_id};
    /// In order of id.
    std::vector<std::unique_ptr<Entity>> entities_;
    std::map<std::int64_t, Viewer> viewers_;
    /// Reading a field can run a `__pairs` of the game's.
    bool reading_ = false;

    // Valid from a `read` to the next `locate`. Both include the state.
    std::vector<EntityRef> everything_;
    std::vector<EntityRef> unplaced_;

    std::vector<EntityRef> found_;
    std::vector<ViewEvent> events_;
    FrameDraft draft_;
    Traffic traffic_;
};

}  // namespace skyloom::rooms
