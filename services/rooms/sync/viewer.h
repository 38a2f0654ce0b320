#pragma once

#include <span>

#include "services/rooms/sync/entity.h"

namespace skyloom::rooms {

struct ViewEvent {
    std::int64_t player;
    std::int64_t entity;
    bool entered;
};

/// What all the frames of one sync share, and buffers to write them in.
struct FrameDraft {
    /// The JSON that introduces the room in a snapshot.
    std::string room;
    std::int64_t tick = 0;
    Version version = 0;
    std::string whole, change, gone, body;
    std::vector<std::int64_t> owned;
};

/// What one player sees, and what its client's mirror holds. `sight` is always in order of id. One thread.
class Viewer {
public:
    explicit Viewer(std::int64_t player) : player_(player) {}

    /// Appends what has come into `sight`, and gone out of it, since the last call.
    void compare(std::span<const EntityRef> sight, std::vector<ViewEvent>& events);
    /// Returns the body of the frame that brings the mirror up to date, however many syncs it has missed; empty if none
    /// is needed. It is valid until `draft` is used again.
    std::string_view write_frame(std::span<const EntityRef> sight, std::int64_t stream, FrameDraft& draft);

    /// The entities whose owner is this player. The world fills it at each sync.
    std::vector<EntityRef> owned;

private:
    std::int64_t player_;
    std::vector<std::int64_t> seen_;
    std::vector<std::int64_t> mirrored_;
    /// The mirrored entities that the client has with their private fields.
    std::vector<std::int64_t> mirrored_as_owner_;
    Version mirrored_at_ = 0;
    std::int64_t stream_ = -1;
};

}  // namespace skyloom::rooms
