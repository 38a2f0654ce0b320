// A player's state is stored in three parts: the last whole state, chunks of later changes, and a tail of the latest.
#pragma once

#include <optional>

#include "services/db/engine.h"

namespace skyloom::db {

/// The parts of one player's state, as they were at one moment.
struct StoredState {
    /// Throws if there is no such player.
    StoredState(Engine& engine, std::int64_t id);

    /// The state with all of its changes, or nothing if it was never saved. Throws if it is damaged.
    std::optional<std::string> current() const;

    std::int64_t player;
    std::int64_t version = 0;
    std::optional<std::string> whole;
    std::optional<std::string> defaults;
    /// Joined in order.
    std::string chunks;
    /// The epoch and the revision of the last chunk.
    std::pair<std::int64_t, std::int64_t> last_chunk;
    std::string tail;
};

/// Merges the player's chunks into its whole state, unless another transaction is writing that.
/// Returns the size of the result, or 0 if it did nothing.
std::int64_t fold_state(Engine& engine, std::int64_t player);

}  // namespace skyloom::db
