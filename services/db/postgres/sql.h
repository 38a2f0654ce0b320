#pragma once

#include <string>
#include <string_view>

namespace skyloom::db::postgres {

/// A statement as PostgreSQL takes it.
struct Sql {
    /// With `$1`, `$2`... for each `?`, and `?` for each `??`.
    std::string text;
    std::size_t parameters = 0;
    bool is_dml = false;
};

/// Throws if there is no statement, or one that would disturb a connection that others share.
Sql translate(std::string_view sql);

/// Whether the SQL may compute a rounded NUMERIC, such as a quotient or an average.
bool rounds_numbers(std::string_view sql);

/// Translates SQLite's `CREATE` of a table, an index or a view to PostgreSQL.
std::string definition_from_sqlite(std::string_view sql);

}  // namespace skyloom::db::postgres
