#pragma once

#include <map>

#include "services/db/postgres/cells.h"
#include "services/db/postgres/connection.h"

namespace skyloom::db::postgres {

struct Statement {
    /// Empty if the server does not keep it.
    std::string name;
    std::string text;
    std::vector<Oid> types;
    /// For each result column: whether it is a rounded NUMERIC, for which a float is exact enough.
    std::vector<bool> rounded;
    /// It only reads or changes rows, so the other prepared statements stay valid.
    bool is_dml = false;
};

/// Prepares and runs the statements of one connection. One thread at a time.
class Statements {
public:
    /// `limit` must outlive this, and is quoted in timeout errors. `id` makes this client's statement names unique.
    Statements(Connection& connection, const Milliseconds& limit, std::int64_t id)
        : connection_(connection), limit_(limit), id_(id) {}

    /// Call it for a new connection. Without `has_own_session`, a statement's text is sent each time.
    void reset(bool has_own_session);
    /// Call it when the schema may have changed.
    void invalidate() { stale_ = true; }
    /// Forgets all statements if they are outdated or too many.
    void refresh();
    /// Counts the times that they have been forgotten.
    std::uint64_t generation() const { return generation_; }

    /// The result is valid until the next `refresh`.
    const Statement& prepared(std::string_view sql, std::span<const Cell> parameters);
    void send(const Statement& statement, const Parameters& parameters);
    /// Reads the rows of the statement that has just been sent, and returns the result that ends them.
    Result receive(const Statement& statement, const RowReader& read, bool with_flags);
    /// Runs SQL that has no parameters, and returns the result of its last statement.
    Result command(const std::string& sql);
    /// Throws if it is a failure.
    Result checked(Result result);

private:
    std::vector<bool> find_rounded(const PGresult* description, std::string_view sql);

    Connection& connection_;
    const Milliseconds& limit_;
    std::int64_t id_;
    std::map<std::pair<std::string, std::vector<Oid>>, Statement> known_;
    std::uint64_t names_ = 0;
    std::uint64_t generation_ = 0;
    bool has_own_session_ = false;
    bool stale_ = false;
};

/// Whether the error is that the server has no prepared statement of that name.
bool lacks_statement(const Result& failure);

}  // namespace skyloom::db::postgres
