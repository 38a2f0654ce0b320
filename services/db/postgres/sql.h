#pragma once

#include <string>
#include <string_view>

namespace skyloom::db::postgres {

/// A statement as PostgreSQL takes it.
struct Sql {
    /// With `$1`, `$2`... for each `?`, and `?` for each `??`.
    std::string text;
    std::size_t parameters = 0;
    /// It only reads or changes rows.
    bool is_about_rows = false;
};

/// Throws if there is no statement, or one that would upset a connection that others share.
Sql translate(std::string_view sql);

/// Whether a NUMERIC that this computes may be a rounded one, as a quotient or an average is.
bool rounds_numbers(std::string_view sql);

/// SQLite's `CREATE` of a table, an index or a view, in the words that mean the same to PostgreSQL.
std::string definition_from_sqlite(std::string_view sql);

}  // namespace skyloom::db::postgres
