#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "services/rooms/sync/table_copy.h"
#include "services/wire/binary_frame.h"

namespace skyloom::rooms {

class Entity;

/// What a client has of an entity.
struct Mirrored {
    /// 0 for nothing that a change could build on.
    Version version = 0;
    /// The version in which it last came whole. What happened before that may be none of this client's business.
    Version whole_at = 0;
    Form form = for_others;

    bool operator==(const Mirrored&) const = default;
};

/// One entity's part of a frame, in one format.
struct Piece {
    /// It replaces what the client has.
    bool is_whole = false;
    /// The oldest change that it takes the client to have seen.
    Version builds_on = INT64_MAX;
    std::string text;
    wire::BitWriter bits;
    /// Those that `bits` refers to.
    std::vector<std::uint16_t> names;

    /// In bytes, with about what it takes to put it in a frame.
    std::size_t size() const { return text.size() + bits.size_in_bits() / 8 + 1; }

    void clear() {
        is_whole = false;
        builds_on = INT64_MAX;
        text.clear();
        bits.clear();
        names.clear();
    }
};

/// What one client is to be told after a tick. Each list is in order of id.
struct Frame {
    struct Part {
        std::int64_t id;
        const Piece* piece;
    };

    bool is_snapshot = false;
    bool is_partial = false;
    std::int64_t tick = 0;
    std::int64_t input = 0;
    std::vector<std::int64_t> gone;
    std::vector<Part> whole;
    std::vector<Part> change;

    bool has_entities() const { return !gone.empty() || !whole.empty() || !change.empty(); }
};

/// What a client has been told since its snapshot, beside entities.
struct FrameContext {
    std::int64_t tick = 0;
    std::int64_t input = 0;
    std::vector<bool> names;
};

/// One of the formats of docs/protocol.md, for one room. One thread.
class FrameWriter {
public:
    virtual ~FrameWriter() = default;

    virtual void write_whole(const Entity& entity, Form form, Piece& piece) = 0;
    /// Returns false, and writes nothing, if the format cannot tell that change.
    virtual bool write_change(const Entity& entity, const Mirrored& mirrored, Piece& piece) = 0;
    /// Returns the frame's body, which is valid until the next call. The context is that before the frame, and the
    /// writer adds the names that it sends.
    virtual std::string_view write_frame(const Frame& frame, FrameContext& context) = 0;
    /// Whether a client gets an empty frame when the changes stop.
    virtual bool tells_of_stops() const = 0;
};

/// `room` is the JSON that introduces the room in a snapshot.
std::unique_ptr<FrameWriter> make_json_writer(std::string room);
std::unique_ptr<FrameWriter> make_binary_writer(std::string room);

}  // namespace skyloom::rooms
