// The canonical form of strings, and the SQL functions that check stored values.
//
// In SQLite text never equals a blob, but Lua has one kind of string. So in a game's tables each string has one form,
// that of `sql::string_cell`, whatever wrote it. A parameter then matches its value anywhere in a statement.
#pragma once

#include <map>

#include "services/db/sql/columns.h"

struct sqlite3;

namespace skyloom::db::sqlite {

/// The columns of tables and views, as they were when each was first asked for. One thread.
class Tables {
public:
    /// Their names are in lower case.
    struct Columns {
        std::vector<sql::Column> all;
        /// Without the generated ones.
        std::vector<sql::Column> stored;
        bool are_of_view = false;
    };

    explicit Tables(Engine& engine) : engine_(engine) {}

    const Columns& columns(const std::string& table);
    void forget() { known_.clear(); }

private:
    Engine& engine_;
    std::map<std::string, Columns> known_;
};

/// Adds the functions that the SQL below needs. Returns SQLite's status.
int add_functions(sqlite3* connection);

/// Returns the SQL to put before and after an expression to pass it through `sql::fit_computed`.
std::pair<std::string, std::string> fitting_call(const sql::Column& column);

/// Returns an UPDATE for each game column with blobs that should be text. It skips those whose text is already a key.
std::vector<std::string> canonicalizing_updates(Engine& engine);

}  // namespace skyloom::db::sqlite
