#pragma once

#include <map>

#include "services/db/sql/assignments.h"

namespace skyloom::db::postgres {

/// Keeps PostgreSQL from silently rounding what a game's statements store. One thread.
class StoredValues {
public:
    struct Checked {
        std::string_view sql;
        std::span<const Cell> parameters;
    };

    explicit StoredValues(Engine& engine) : engine_(engine) {}

    /// Returns what to run instead, valid until the next call. Throws if a column would change a parameter.
    Checked check(std::string_view sql, std::span<const Cell> parameters);
    /// Call it when the schema may have changed.
    void forget();

private:
    struct Plan {
        sql::StoredParameters stored;
        /// The statement, rewritten to fail where it would round a fraction into an integer column. The second is for
        /// calls that have a float parameter.
        std::string sql, sql_for_floats;
    };

    Plan plan(std::string_view sql);
    const std::vector<sql::Column>& columns(std::string_view table);

    Engine& engine_;
    std::map<std::string, Plan, std::less<>> plans_;
    std::map<std::string, std::vector<sql::Column>, std::less<>> tables_;
};

}  // namespace skyloom::db::postgres
