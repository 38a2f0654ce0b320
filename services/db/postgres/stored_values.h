#pragma once

#include <map>

#include "services/db/sql/stores.h"

namespace skyloom::db::postgres {

/// Keeps PostgreSQL from rounding, without a word, what a game's statements store. One thread.
class StoredValues {
public:
    struct Checked {
        std::string_view sql;
        std::span<const Cell> parameters;
    };

    explicit StoredValues(Engine& engine) : engine_(engine) {}

    /// What to run instead, which holds until the next call. Throws if a column would change a parameter.
    Checked check(std::string_view sql, std::span<const Cell> parameters);
    /// The schema may have changed.
    void forget();

private:
    struct Plan {
        sql::StoredParameters stored;
        /// The statement, failing where it would round a fraction into an integer; and the same for when a parameter
        /// is a float.
        std::string sql, sql_for_floats;
    };

    Plan plan(std::string_view sql);
    const std::vector<sql::Column>& columns(std::string_view table);

    Engine& engine_;
    std::map<std::string, Plan, std::less<>> plans_;
    std::map<std::string, std::vector<sql::Column>, std::less<>> tables_;
};

}  // namespace skyloom::db::postgres
