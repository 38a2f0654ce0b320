// Checks that a database file and its logs (`-wal`, `-journal`) belong together. SQLite finds a log by name alone: it
// deletes the log of a missing or empty file, and applies any other log to whatever file has that name.
//
// Each of our commits rewrites the one row of `skyloom_stamp` with the previous stamp and a new random one. So a file's
// stamp always appears in its own log, however much of the log has been checkpointed.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace skyloom::db {

constexpr std::string_view next_stamp_sql =
    "UPDATE skyloom_stamp SET stamp = 'skyloom:' || substr(stamp, -16) || hex(randomblob(8))";

/// Reads the journal mode from the file's header. A backup is in rollback mode.
bool is_in_rollback_mode(const std::string& path);

/// Whether a write-ahead log may be applied to a file. One without stamps, as another program writes, is trusted.
bool log_fits(int log, int database);

/// Throws, with nothing changed, if opening this database would destroy a log or apply one that is not its own.
void check_logs(const std::filesystem::path& path);

}  // namespace skyloom::db
