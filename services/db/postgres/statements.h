#pragma once

#include <deque>
#include <map>

#include "services/db/postgres/cells.h"
#include "services/db/postgres/link.h"

namespace skyloom::db::postgres {

struct Statement {
    /// Empty if the server does not keep it.
    std::string name;
    std::string text;
    std::vector<Oid> types;
    /// For each column of its rows: it is a NUMERIC that has been rounded, so a float does for it.
    std::vector<bool> rounded;
    /// It only reads or changes rows, so the other prepared statements stay good.
    bool is_about_rows = false;
};

/// Prepares and runs the statements of one link. One thread at a time.
class Statements {
public:
    /// `limit` outlives it, and is for the words of a time-out. `id` sets its names apart from any other client's.
    Statements(Link& link, const Milliseconds& limit, std::int64_t id) : link_(link), limit_(limit), id_(id) {}

    /// For a new connection. Unless it `has_own_session`, each statement is sent whole each time.
    void reset(bool has_own_session);
    /// What is known of the schema may be wrong.
    void outdate() { stale_ = true; }
    /// Forgets all statements if they are outdated or too many.
    void refresh();
    /// Counts the times that they have been forgotten.
    std::uint64_t generation() const { return generation_; }

    /// It stays until the next `refresh`.
    const Statement& prepared(std::string_view sql, std::span<const Cell> parameters);
    void send(const Statement& statement, const Parameters& parameters);
    /// Reads the rows of the statement that has just been sent, and gives the result that ends them.
    Result receive(const Statement& statement, const RowReader& read, bool with_flags);
    /// Runs SQL that has no parameters, and gives the result of its last statement.
    Result command(const std::string& sql);
    /// Throws if it is a failure.
    Result checked(Result result);

private:
    std::vector<bool> find_rounded(const PGresult* description, std::string_view sql);

    Link& link_;
    const Milliseconds& limit_;
    std::int64_t id_;
    std::map<std::pair<std::string, std::vector<Oid>>, Statement> known_;
    std::uint64_t names_ = 0;
    std::uint64_t generation_ = 0;
    bool has_own_session_ = false;
    bool stale_ = false;
};

/// The failure is that the server has no prepared statement of that name.
bool lacks_statement(const Result& failure);

}  // namespace skyloom::db::postgres
