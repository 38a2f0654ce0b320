#include "services/db/stored_state.h"

#include <map>

#include "services/wire/changes.h"
#include "services/wire/value.h"

namespace skyloom::db {

StoredState::StoredState(Engine& engine, std::int64_t id) : player(id) {
    enum Part : std::int64_t { of_whole = 1, of_chunk = 2, of_tail = 3 };
    std::map<std::pair<std::int64_t, std::int64_t>, std::string> in_order;
    bool exists = false;
    // One statement, so that it sees all of a fold or a save, or none.
    engine.run(
        "SELECT 1, state AS state, state_version, 0, defaults FROM skyloom_players WHERE id = ? "
        "UNION ALL SELECT 2, changes, epoch, revision, NULL FROM skyloom_changes WHERE player = ? "
        "UNION ALL SELECT 3, changes, 0, 0, NULL FROM skyloom_saves WHERE player = ?",
        {id, id, id}, [&](const Row& row) {
            const std::int64_t part = row.integer(0);
            if (part == of_chunk) in_order[{row.integer(2), row.integer(3)}] = row.bytes(1);
            if (part == of_tail) tail = row.bytes(1);
            if (part != of_whole) return;
            exists = true;
            version = row.integer(2);
            if (!row.is_null(1)) whole = row.bytes(1);
            if (!row.is_null(4)) defaults = row.bytes(4);
        });
    if (!exists) throw Error("there is no player {}", id);
    for (const auto& [place, changes] : in_order) {
        last_chunk = place;
        chunks += changes;
    }
}

std::optional<std::string> StoredState::current() const {
    if (!whole && chunks.empty() && tail.empty()) return std::nullopt;
    try {
        const std::string_view bytes = whole ? *whole : std::string_view();
        if (!chunks.empty() || !tail.empty()) return wire::apply_changes(bytes, chunks + tail);
        wire::ValueReader reader(bytes);
        reader.skip_contents(reader.next());
        if (!reader.rest().empty()) wire::ValueReader::damaged();
        return whole;
    } catch (const Error& error) {
        throw Error("cannot read the state of player {}: {}", player, error.what());
    }
}

// Whoever deletes chunks holds the player's row. A save that only adds one does not, so newer chunks are left alone.
std::int64_t fold_state(Engine& engine, std::int64_t player) {
    constexpr std::string_view lock = "SELECT 1 FROM skyloom_players WHERE id = ? FOR NO KEY UPDATE SKIP LOCKED";
    if (engine.dialect() == Dialect::postgresql && engine.integer(lock, {player}) == 0) return 0;
    StoredState stored(engine, player);
    if (stored.chunks.empty()) return 0;
    stored.tail.clear();
    const std::string folded = stored.current().value_or("");
    engine.run("UPDATE skyloom_players SET state = ? WHERE id = ?", {Blob{folded}, player});
    engine.run("DELETE FROM skyloom_changes WHERE player = ? AND (epoch, revision) <= (?, ?)",
               {player, stored.last_chunk.first, stored.last_chunk.second});
    return std::ssize(folded);
}

}  // namespace skyloom::db
