// Values on their way into and out of SQLite.
//
// To SQLite, text never equals a blob, and Lua has one kind of string. So a string has one form in a game's tables,
// that of `sql::string_cell`, whatever wrote it. A parameter then finds its own value wherever it stands in a
// statement.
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

/// Adds the functions that the SQL below needs. Gives SQLite's status.
int add_functions(sqlite3* connection);

/// What goes before and after an expression, to have it pass through `sql::fit_computed`.
std::pair<std::string, std::string> fitting_call(const sql::Column& column);

/// An UPDATE for each column of the game's that has blobs which are text. It leaves any whose text is a key already.
std::vector<std::string> updates_to_one_form(Engine& engine);

}  // namespace skyloom::db::sqlite
