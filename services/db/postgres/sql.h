#pragma once

#include <string>
#include <string_view>

namespace skyloom::db::postgres {

/// A statement as PostgreSQL takes it.
struct Sql {
    /// With `$1`, `$2`... for each `?`, and `?` for each `??`.
    std::string text;
    std::size_t parameters = 0;
    /// The first word, in capitals.
    std::string verb;
};

/// Throws if there is no statement, or one that would upset a connection that others share.
Sql translate(std::string_view sql);

/// SQLite's `CREATE TABLE`, with the types that hold the same values in PostgreSQL.
std::string table_from_sqlite(std::string_view sql);

}  // namespace skyloom::db::postgres
