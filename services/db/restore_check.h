// A database can go back in time, through a restored backup or a standby that missed commits. It would then reissue ids
// and epochs that nodes and clients still hold. So `skyloom_history` records the identity of the file or server. When
// that changes, the counters jump to values derived from the clock, which runs faster than they do.
#pragma once

#include "services/db/engine.h"

namespace skyloom::db {

/// Call it after opening a SQLite file. `identity` tells the file from its copies, and `is_backup` says that it was
/// restored, whatever its identity.
void check_restore_on_open(Engine& engine, std::string_view identity, bool is_backup);
/// Call it after opening a PostgreSQL database.
void check_restore_on_open(Engine& engine);

/// Call it in a transaction before issuing an id or an epoch, since PostgreSQL may have reconnected to another server.
/// Returns the number that new epochs must exceed.
std::int64_t check_restore(Engine& engine);

/// Makes the counters jump, and player ids also pass `known_player`. Call it in a transaction.
void advance_counters(Engine& engine, std::int64_t known_player = 0);

}  // namespace skyloom::db
