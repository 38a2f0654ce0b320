#include "services/db/restore_check.h"

#include <algorithm>

#include "services/db/catalog.h"

namespace skyloom::db {

namespace {

// Ids stay below 2^53, so they are exact in JavaScript. Player ids last for 28,000 years.
constexpr std::int64_t player_ids_per_ms = 10;
constexpr std::int64_t letter_ids_per_ms = 1000;
constexpr std::int64_t epochs_per_ms = 1000;
constexpr std::int64_t least_skip = 100'000;

/// Changes with each kind of restore: a standby is another process, a base backup needs a server start, and
/// `pg_restore` creates new tables.
constexpr std::string_view postgres_identity =
    "concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), pg_relation_filepath('skyloom_history'))";

/// `by_clock` is the id that the table would have reached at its full rate. If already past it, the table jumps that
/// far.
void skip_ids(Engine& engine, const std::string& table, std::int64_t by_clock, std::int64_t known) {
    const std::int64_t last = std::max(catalog::last_id(engine, table), known);
    catalog::count_from(engine, table, by_clock > last ? by_clock : last + std::max(by_clock, least_skip));
}

}  // namespace

void check_restore_on_open(Engine& engine) {
    if (engine.integer("SELECT count(*) FROM skyloom_history WHERE home IS NULL") == 0) return;
    engine.run(fmt::format("UPDATE skyloom_history SET home = {} WHERE home IS NULL", postgres_identity));
}

void check_restore_on_open(Engine& engine, std::string_view identity, bool is_backup) {
    if (!is_backup && engine.integer("SELECT count(*) FROM skyloom_history WHERE home = ?", {identity}) > 0) return;
    engine.control(Control::begin_writing);
    if (engine.integer("SELECT count(home) FROM skyloom_history") > 0) advance_counters(engine);
    engine.run("UPDATE skyloom_history SET home = ?", {identity});
    engine.control(Control::commit);
    // A new file must have a stamp of its own, or it could not be told from another (sqlite/logs.h).
    engine.run("PRAGMA wal_checkpoint(TRUNCATE)");
}

std::int64_t check_restore(Engine& engine) {
    if (engine.dialect() == Dialect::postgresql) {
        static const std::string read =
            fmt::format("SELECT least_epoch + 1 FROM skyloom_history WHERE home = {}", postgres_identity);
        if (const std::int64_t found = engine.integer(read); found > 0) return found - 1;
        // Of the nodes that notice together, one changes the row, and the others wait for its commit.
        const std::string move =
            fmt::format("UPDATE skyloom_history SET home = {0} WHERE home IS DISTINCT FROM {0}", postgres_identity);
        if (engine.run(move) > 0) advance_counters(engine);
    }
    return engine.integer("SELECT least_epoch FROM skyloom_history");
}

void advance_counters(Engine& engine, std::int64_t known_player) {
    const std::int64_t now =
        std::chrono::duration_cast<Milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
    engine.run("UPDATE skyloom_history SET least_epoch = ?", {now * epochs_per_ms});
    std::int64_t began = engine.integer("SELECT began_at FROM skyloom_history");
    // Players are older than that row if they have been copied here, or come from version 1.
    engine.run("SELECT created_at FROM skyloom_players ORDER BY id LIMIT 1", {},
               [&](const Row& row) { began = std::min(began, row.integer(0)); });
    skip_ids(engine, "skyloom_players", (now - began) * player_ids_per_ms, known_player);
    skip_ids(engine, "skyloom_mail", (now - began) * letter_ids_per_ms, 0);
}

}  // namespace skyloom::db
