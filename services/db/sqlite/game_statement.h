#pragma once

#include "services/db/sql/assignments.h"
#include "services/db/sqlite/booleans.h"
#include "services/db/sqlite/values.h"

struct sqlite3_stmt;

namespace skyloom::db::sqlite {

/// What SQLite reports about a statement while compiling it.
struct StatementInfo {
    /// One for each result. A type is empty unless the result is a column.
    std::vector<std::string> names, types;
    /// The columns that it reads, in lower case, by their tables and views.
    std::map<std::string, std::set<std::string>> reads;
    /// The views and the triggers through which it reads, in lower case.
    std::set<std::string> views;

    /// Takes the authorizer's arguments. Returns false if out of memory.
    bool note(int action, const char* table, const char* column, const char* within) noexcept;
    void note_results(sqlite3_stmt* statement);
};

/// A game's statement, rewritten to treat values as PostgreSQL does. Valid until the schema changes. One thread.
class GameStatement {
public:
    using Compile = std::function<StatementInfo(std::string_view sql)>;

    /// Throws if the statement is faulty.
    GameStatement(Engine& engine, Tables& tables, std::string_view sql, const Compile& compile);

    std::int64_t run(Engine& engine, std::span<const Cell> parameters, const RowReader& read);

    bool may_change_schema() const { return !is_dml_; }
    /// Whether it relies on strings being in canonical form.
    bool uses_bytes() const { return uses_bytes_; }

private:
    struct Result {
        std::string name;
        Truth truth;
        /// SQLite may return an integer for either type.
        bool is_bytes = false, is_real = false;
    };

    void check_assignments(Tables& tables, sql::Tokens& tokens);
    void describe_results(Engine& engine, std::string_view sql, const StatementInfo& info,
                          const std::vector<sql::Column>& read);

    std::string sql_;
    bool is_dml_ = false;
    bool uses_bytes_ = false;
    sql::StoredParameters stored_;
    std::vector<Result> results_;
};

}  // namespace skyloom::db::sqlite
