// Our own tables. Databases in use have run these statements, so a change is a new version, never an edit.
// Times are milliseconds since 1970. `state`, `body` and `value` hold the bytes of services/codec/value.h.
#pragma once

#include <array>
#include <span>
#include <string_view>

namespace skyloom::db {

inline constexpr auto sqlite_version_1 = std::to_array<std::string_view>({
    // `epoch` counts loads, and only the latest one may save. `revision` counts that load's saves.
    R"(CREATE TABLE skyloom_players (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        created_at INTEGER NOT NULL,
        epoch INTEGER NOT NULL DEFAULT 0,
        revision INTEGER NOT NULL DEFAULT 0,
        saved_at INTEGER,
        state BLOB,
        banned_until INTEGER,
        ban_reason TEXT))",
    // The ways to log in to a player. A guest has none. `kind` is "password", or "identity:" and a provider.
    R"(CREATE TABLE skyloom_credentials (
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        player INTEGER NOT NULL,
        secret TEXT,
        PRIMARY KEY (kind, name)) WITHOUT ROWID)",
    "CREATE INDEX skyloom_credentials_by_player ON skyloom_credentials (player)",
    R"(CREATE TABLE skyloom_tokens (
        digest BLOB NOT NULL PRIMARY KEY,
        player INTEGER NOT NULL,
        created_at INTEGER NOT NULL,
        used_at INTEGER NOT NULL) WITHOUT ROWID)",
    "CREATE INDEX skyloom_tokens_by_player ON skyloom_tokens (player, used_at)",
    // An agent reads on from the last letter that it has seen, so an id must never come back.
    R"(CREATE TABLE skyloom_mail (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        recipient INTEGER NOT NULL,
        sender INTEGER,
        posted_at INTEGER NOT NULL,
        name TEXT NOT NULL,
        body BLOB NOT NULL))",
    "CREATE INDEX skyloom_mail_by_recipient ON skyloom_mail (recipient, id)",
    "CREATE TABLE skyloom_values (key BLOB NOT NULL PRIMARY KEY, value BLOB NOT NULL)",
});

inline constexpr auto sqlite_migrations = std::to_array<std::span<const std::string_view>>({sqlite_version_1});

}  // namespace skyloom::db
