// SQLite finds a database's log by its name alone. It deletes the log of a file that is missing or empty, and writes
// any other into whatever file has that name. These tell whether the two belong together.
//
// Each commit of ours rewrites the one row of `skyloom_stamp`, with the stamp before it and a new random one. So the
// file's stamp is always one that its own log mentions, however much of the log has been folded into it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace skyloom::db {

constexpr std::string_view next_stamp_sql =
    "UPDATE skyloom_stamp SET stamp = 'skyloom:' || substr(stamp, -16) || hex(randomblob(8))";

/// Whether the header of a database's file says so, as a backup's does.
bool is_in_rollback_mode(const std::string& path);

/// Whether a write-ahead log may be applied to a file. One without stamps, as another program writes, is trusted.
bool log_fits(int log, int database);

/// Throws, with nothing changed, if opening this database would destroy a log or apply one that is not its own.
void check_logs(const std::filesystem::path& path);

}  // namespace skyloom::db
