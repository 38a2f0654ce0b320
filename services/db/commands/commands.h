// The subcommands of `skyloom db`. Each blocks, and throws an `Error` when it fails.
#pragma once

#include "services/db/location.h"

namespace skyloom::db {

/// Writes a snapshot of a database, which may be in use, to a new file.
void back_up(const Location& from, const std::filesystem::path& file);

/// Copies the schema and every table in one transaction, which commits only if no part of the schema is missing and
/// each table reads back the same. No server may be using either database, and the tables of `to` must be empty or
/// missing.
void copy(const Location& from, const Location& to, const std::function<void(std::string_view line)>& progress);

/// Returns what is stored about a player. `player` is an id or an account's name.
std::string describe_player(const Location& from, std::string_view player);

}  // namespace skyloom::db
