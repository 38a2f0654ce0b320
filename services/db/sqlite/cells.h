// Converts cells to and from SQLite's values.
#pragma once

#include "services/db/engine.h"

struct sqlite3_stmt;

namespace skyloom::db::sqlite {

/// Returns SQLite's status. The statement does not copy a string.
int bind_cell(sqlite3_stmt* statement, int index, const Cell& cell);

/// A column of the current row. A string is valid until the next step.
Cell cell_of(sqlite3_stmt* statement, int column);

}  // namespace skyloom::db::sqlite
