// What `db copy` does to the target's schema, before and after the rows.
#pragma once

#include "services/db/commands/catalog.h"

namespace skyloom::db {

/// Makes the parts of the game's schema that `to` lacks. Throws, and names them all, if any cannot be made.
void copy_schema(Engine& from, Engine& to);

/// Keeps triggers from firing, and foreign keys from minding the order of rows, for tables that are filled in this
/// order. Gives the statements that undo that.
catalog::Names suspend_rules(Engine& engine, const catalog::Names& tables);

/// Between two PostgreSQL databases, has each of the game's sequences go on from where it was.
void copy_sequences(Engine& from, Engine& to);

}  // namespace skyloom::db
