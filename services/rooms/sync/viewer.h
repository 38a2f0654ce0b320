#pragma once

#include <deque>
#include <span>

#include "framework/core/memory/prefetch.h"
#include "services/rooms/sync/budget.h"
#include "services/rooms/sync/entity.h"

namespace skyloom::rooms {

struct ViewEvent {
    std::int64_t player;
    std::int64_t entity;
    bool entered;
};

/// Where a player looks.
struct Sight {
    double radius = INFINITY;
    std::optional<Point> focus;
    /// The identity of the focus, which may be an entity's table.
    const void* focus_table = nullptr;
};

/// What all the viewers share during one sync, and buffers.
struct Round {
    Version version = 0;
    Budget::Rate budget;
    bool wants_events = false;
    std::vector<ViewEvent> events;
    Frame frame;
    /// Counts the calls of `look_at_all`.
    std::uint64_t looks = 0;
    std::vector<Entity*> arrivals;
};

/// What one player sees, and what its client's mirror holds. It must look at every sync, as it refers to entities. One
/// thread.
class Viewer {
public:
    explicit Viewer(std::int64_t player) : player_(player) {}

    void prefetch_slots() const { prefetch(slots_.data(), slots_.size() * sizeof(Slot)); }

    /// Turns the viewer. Returns whether it needs `look_at_all`, or would be done sooner with that than with that many
    /// changes.
    bool turn(const Sight& sight, const Round& round, std::size_t changes);
    /// `visible` may hold an entity twice.
    void look_at_all(std::span<Entity* const> visible, Round& round);
    /// `changed` is in order of id.
    void look_at_changes(std::span<Entity* const> changed, Round& round);

    /// The number of the player's last input that has been applied.
    void set_input(std::int64_t input) { input_ = input; }

    /// Returns the body of the frame that brings the mirror up to date, as far as the budget goes, however many syncs
    /// it has missed. It is empty if none is needed, and valid until the writer is used again.
    std::string_view write_frame(std::int64_t stream, FrameWriter& writer, Round& round);
    /// Whether it has a frame to send even if nothing more changes.
    bool is_behind() const { return !owed_.empty() || !waiting_.empty() || owes_stop_; }

private:
    /// An entity that is in sight, or that the client has, or neither any more.
    struct Slot {
        std::int64_t id = 0;
        /// Null once it is out of sight.
        Entity* entity = nullptr;
        Mirrored mirrored;
        /// Since when the client is owed something about it, or 0.
        Version owed_since = 0;
        /// Set while it is chosen for the frame that is being written.
        const Piece* piece = nullptr;
        bool is_on_client = false;
        /// It is owed, and is in `waiting_` and not in `owed_`.
        bool is_waiting = false;
        /// The game has been told that it is in view.
        bool is_told = false;

        bool is_unused() const { return entity == nullptr && !is_on_client; }
    };

    bool sees(const Entity& entity) const;
    bool is_essential(const Entity& entity) const;
    std::size_t place_of(std::int64_t id, std::size_t from) const;
    void see(Slot& slot, Entity& entity, Round& round);
    void lose(Slot& slot, Round& round);
    void owe(Slot& slot, Version now);
    void admit_arrivals(Round& round);
    void rearrange(std::size_t in_order);
    void recall_waiting(std::size_t most);
    void restart(std::int64_t stream, Version now);
    std::size_t choose(Slot& slot, FrameWriter& writer) const;
    void choose_all_that_fit(FrameWriter& writer, const Round& round);
    void choose_by_priority(FrameWriter& writer, Version now);
    void fill(Frame& frame);

    std::int64_t player_;
    Sight sight_;
    bool has_looked_ = false;
    bool wants_events_ = false;
    /// In order of id.
    std::vector<Slot> slots_;
    /// How many slots have become unused since those were last dropped.
    std::size_t unused_ = 0;
    /// The places of the slots to consider for the next frame, and of those that the budget has put off. Either may
    /// have a slot that needs nothing any more.
    std::vector<std::uint32_t> owed_;
    std::deque<std::uint32_t> waiting_;

    std::int64_t stream_ = -1;
    std::int64_t input_ = 0;
    FrameContext context_;
    Budget budget_;
    bool owes_stop_ = false;
};

}  // namespace skyloom::rooms
