// Our own tables. Databases in use have run these statements, so a change is a new version, never an edit.
// Times are milliseconds since 1970. `state`, `body` and `value` hold the bytes of services/wire/value.h.
#include "services/db/schema.h"

#include <array>

namespace skyloom::db {

namespace {

constexpr auto version_1 = std::to_array<std::string_view>({
    // `epoch` counts loads, and only the latest one may save. `revision` counts that load's saves.
    // `state_version` counts the game's upgrades that the state has had.
    R"(CREATE TABLE skyloom_players (
        id {id},
        created_at BIGINT NOT NULL,
        epoch BIGINT NOT NULL DEFAULT 0,
        revision BIGINT NOT NULL DEFAULT 0,
        saved_at BIGINT,
        state_version BIGINT NOT NULL DEFAULT 0,
        banned_until BIGINT,
        ban_reason TEXT,
        state {blob}){often_updated})",
    // The ways to log in to a player. A guest has none. `kind` is "password", or "identity:" and a provider.
    R"(CREATE TABLE skyloom_credentials (
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        player BIGINT NOT NULL,
        secret TEXT,
        PRIMARY KEY (kind, name)){narrow})",
    "CREATE INDEX skyloom_credentials_by_player ON skyloom_credentials (player)",
    R"(CREATE TABLE skyloom_tokens (
        digest {blob} NOT NULL PRIMARY KEY,
        player BIGINT NOT NULL,
        created_at BIGINT NOT NULL,
        used_at BIGINT NOT NULL){narrow})",
    "CREATE INDEX skyloom_tokens_by_player ON skyloom_tokens (player, used_at)",
    // A letter to an id that no player has goes back to its sender, with that id in `meant_for`.
    R"(CREATE TABLE skyloom_mail (
        id {id},
        recipient BIGINT NOT NULL,
        sender BIGINT,
        meant_for BIGINT,
        posted_at BIGINT NOT NULL,
        name TEXT NOT NULL,
        body {blob} NOT NULL))",
    "CREATE INDEX skyloom_mail_by_recipient ON skyloom_mail (recipient, id)",
    // The keys of the letters that services have posted, to detect repeats.
    R"(CREATE TABLE skyloom_mail_keys (
        recipient BIGINT NOT NULL,
        key {blob} NOT NULL,
        posted_at BIGINT NOT NULL,
        PRIMARY KEY (recipient, key)){narrow})",
    "CREATE TABLE skyloom_values (key {blob} NOT NULL PRIMARY KEY, value {blob} NOT NULL)",
    // Leaderboards. `season` is its start in seconds, or 0 for a board with none. `reached_at`, in microseconds,
    // settles ties. `data` is JSON.
    R"(CREATE TABLE skyloom_scores (
        board TEXT NOT NULL,
        season BIGINT NOT NULL,
        player BIGINT NOT NULL,
        score DOUBLE PRECISION NOT NULL,
        reached_at BIGINT NOT NULL,
        data TEXT,
        PRIMARY KEY (board, season, player)){narrow})",
    // The steps of `db.migrate` that have been applied.
    R"(CREATE TABLE skyloom_migrations (
        name TEXT NOT NULL,
        number BIGINT NOT NULL,
        applied_at BIGINT NOT NULL,
        PRIMARY KEY (name, number)))",
    // `epoch` counts the starts of a cluster's singleton, and only the latest one may use the database.
    "CREATE TABLE skyloom_singletons (name TEXT NOT NULL PRIMARY KEY, epoch BIGINT NOT NULL)",
    // A row for each connection, from which it learns whether a commit in doubt took effect.
    "CREATE TABLE skyloom_commits (writer BIGINT NOT NULL PRIMARY KEY, serial BIGINT NOT NULL, at BIGINT NOT NULL)",
});

constexpr auto version_2 = std::to_array<std::string_view>({
    "CREATE INDEX skyloom_mail_keys_by_age ON skyloom_mail_keys (recipient, posted_at)",
    // One row, for restore_check.h. `home` identifies the file or the server process that last issued ids.
    "CREATE TABLE skyloom_history (home TEXT, began_at BIGINT NOT NULL, least_epoch BIGINT NOT NULL PRIMARY KEY)",
    "INSERT INTO skyloom_history VALUES (NULL, CAST({now} AS BIGINT), 0)",
    // One row, for sqlite/logs.h, which reads its bytes. Only SQLite uses it.
    "CREATE TABLE skyloom_stamp (stamp TEXT NOT NULL)",
    "INSERT INTO skyloom_stamp VALUES ('skyloom:00000000000000000000000000000000')",
});

constexpr auto version_3 = std::to_array<std::string_view>({
    // A row for each player that has been loaded, so that most saves leave the wide row of `skyloom_players` alone.
    // `epoch` counts loads, and only the latest one may save. `revision` counts that load's saves.
    // `changes` is the tail of stored_state.h. It holds the bytes of services/wire/changes.h, as do the chunks below.
    R"(CREATE TABLE skyloom_saves (
        player {integer} NOT NULL PRIMARY KEY,
        epoch BIGINT NOT NULL,
        revision BIGINT NOT NULL,
        saved_at BIGINT,
        changes {blob} NOT NULL){always_updated})",
    "INSERT INTO skyloom_saves SELECT id, epoch, revision, saved_at, {no_bytes} FROM skyloom_players",
    R"(CREATE TABLE skyloom_changes (
        player BIGINT NOT NULL,
        epoch BIGINT NOT NULL,
        revision BIGINT NOT NULL,
        changes {blob} NOT NULL,
        PRIMARY KEY (player, epoch, revision)){narrow})",
    // SQLite keeps these columns, unused: to drop one, it would rewrite every state.
    "{only_postgresql}ALTER TABLE skyloom_players DROP epoch, DROP revision, DROP saved_at",
    // The agent's record of the defaults that the state has been given.
    "ALTER TABLE skyloom_players ADD defaults {blob}",
    // 0 for a letter with no delay. A letter to the recipient 0 is for the leaderboard service.
    "ALTER TABLE skyloom_mail ADD due_at BIGINT NOT NULL DEFAULT 0",
    "DROP INDEX skyloom_mail_by_recipient",
    "CREATE INDEX skyloom_mail_by_recipient ON skyloom_mail (recipient, due_at, id)",
});

/// What each version adds to the one before. The first is version 1.
constexpr auto versions = std::to_array<std::span<const std::string_view>>({version_1, version_2, version_3});
constexpr auto latest = static_cast<std::int64_t>(versions.size());

std::string in_dialect(std::string_view statement, Dialect dialect) {
    const bool sqlite = dialect == Dialect::sqlite;
    return fmt::format(
        fmt::runtime(statement), fmt::arg("blob", sqlite ? "BLOB" : "BYTEA"),
        fmt::arg("id",
                 sqlite ? "INTEGER PRIMARY KEY AUTOINCREMENT" : "BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY"),
        fmt::arg("now", sqlite ? "(julianday() - 2440587.5) * 86400000" : "extract(epoch FROM now()) * 1000"),
        fmt::arg("integer", sqlite ? "INTEGER" : "BIGINT"), fmt::arg("no_bytes", sqlite ? "x''" : "''"),
        fmt::arg("only_postgresql", sqlite ? "--" : ""),
        fmt::arg("always_updated", sqlite ? "" : " WITH (fillfactor = 30)"),
        fmt::arg("narrow", sqlite ? " WITHOUT ROWID" : ""),
        fmt::arg("often_updated", sqlite ? "" : " WITH (fillfactor = 70, toast_tuple_target = 8160)"));
}

/// 0 for a database without our tables.
std::int64_t version_of(Engine& engine) {
    const std::int64_t found = engine.integer(engine.dialect() == Dialect::sqlite
                                                  ? "SELECT count(*) FROM sqlite_schema WHERE name = 'skyloom_schema'"
                                                  : "SELECT count(to_regclass('skyloom_schema'))");
    const std::int64_t version = found == 0 ? 0 : engine.integer("SELECT max(version) FROM skyloom_schema");
    if (version > latest) {
        throw Error("its schema has version {}, and this Skyloom knows only up to {} (run a newer Skyloom)", version,
                    latest);
    }
    return version;
}

}  // namespace

void update_schema(Engine& engine) {
    if (version_of(engine) == latest) return;
    engine.control(Control::begin_writing);
    // Nodes that start together take turns.
    if (engine.dialect() == Dialect::postgresql) engine.run("SELECT pg_advisory_xact_lock(hashtext('skyloom_schema'))");
    engine.run("CREATE TABLE IF NOT EXISTS skyloom_schema (version BIGINT NOT NULL PRIMARY KEY)");
    for (std::int64_t version = version_of(engine); version < latest;) {
        for (const std::string_view statement : versions.at(version++)) {
            const std::string sql = in_dialect(statement, engine.dialect());
            if (!sql.starts_with("--")) engine.run(sql);
        }
        engine.run("INSERT INTO skyloom_schema (version) VALUES (?)", {version});
    }
    engine.control(Control::commit);
}

void expect_latest_schema(Engine& engine) {
    if (const std::int64_t version = version_of(engine); version < latest) {
        throw Error("its schema has version {}, not {} (start the game on it once, which updates it)", version, latest);
    }
}

void check_schema(Engine& engine) {
    if (version_of(engine) == 0) throw Error("no game has run on it");
}

}  // namespace skyloom::db
