// What `db copy` does to the target's schema, before and after the rows.
#pragma once

#include "services/db/catalog.h"

namespace skyloom::db {

/// Creates the schema objects that `to` lacks. Throws, and names them all, if any cannot be created.
void copy_schema(Engine& from, Engine& to);

/// Disables triggers and defers foreign keys, so that the tables can be filled in this order. Returns the statements
/// that undo that.
catalog::Names suspend_rules(Engine& engine, const catalog::Names& tables);

/// Between two PostgreSQL databases, copies the position of each of the game's sequences.
void copy_sequences(Engine& from, Engine& to);

}  // namespace skyloom::db
