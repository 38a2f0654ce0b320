// A database can be set back in time, by a restored backup or a standby that had missed commits. It would then give
// out again the ids and epochs that nodes and clients still hold. So whenever it may have been, its counters skip
// ahead to where a clock has got that counts faster than they do.
#pragma once

#include "services/db/engine.h"

namespace skyloom::db {

/// For a SQLite file that has just been opened. `identity` tells it from its copies, and `is_backup` says that it has
/// been restored, whatever its identity.
void open_history(Engine& engine, std::string_view identity, bool is_backup);
/// For a PostgreSQL database that has just been opened.
void open_history(Engine& engine);

/// Call it in each transaction that gives out an id or an epoch, before it does: a PostgreSQL connection may have been
/// replaced by one to another server. Gives the number that new epochs must be above.
std::int64_t check_history(Engine& engine);

/// Has the counters skip ahead, and players' ids also past `known_player`. In a transaction.
void skip_lost_numbers(Engine& engine, std::int64_t known_player = 0);

}  // namespace skyloom::db
