#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "framework/core/scheduler/clock.h"
#include "framework/core/text/error.h"

namespace skyloom::db {

struct Blob {
    std::string_view bytes;
};

/// A boolean. Only rows from `execute_game_sql` contain one; other rows contain 1 or 0.
struct Flag {
    bool value;
};

/// A parameter, or one column of a row: NULL, an integer, a float, text, a blob or a flag.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string_view, Blob, Flag>;

/// Valid only during the `RowReader` call, which must not use the engine.
struct Row {
    std::span<const std::string_view> names;
    std::span<const Cell> cells;

    /// These throw if the column holds something else.
    std::int64_t integer(std::size_t column) const;
    std::string_view bytes(std::size_t column) const;
    bool is_null(std::size_t column) const { return cells[column].index() == 0; }
};

using RowReader = std::function<void(const Row&)>;

/// The outcome of a commit is unknown. `Engine::resolve_commit` must succeed before the engine is used again.
class InDoubt : public Error {
public:
    using Error::Error;
};

/// A statement failed because of another transaction's locks or writes, and may succeed in a new transaction.
class Conflict : public Error {
public:
    using Error::Error;
};

enum class Dialect { sqlite, postgresql };

/// How PostgreSQL plans a connection's statements. Left to itself it scans a small table, and keeps that plan.
enum class Indexing {
    free,
    /// A serializable transaction that scans a table conflicts with every write to it.
    preferred,
    /// Every statement finds a few rows by their keys, so one plan suits all parameters.
    always,
};

struct Access {
    /// The connection may create the database, and updates our schema.
    bool writes = true;
    /// Exclusive: no server may be using the database.
    bool alone = false;
    Indexing indexing = Indexing::free;
};

/// Counts the commits that may have changed the schema, for connections to the same database that cache parts of it.
using SchemaChanges = std::shared_ptr<std::atomic<std::uint64_t>>;

/// As a time limit: none.
constexpr Milliseconds unlimited{0};

enum class Control {
    begin_reading,
    begin_writing,
    /// The transaction reads one snapshot, and writes as if it ran alone.
    begin_isolated,
    /// The same, but it does not wait long for another's lock: the statement that needs the lock throws `Conflict`.
    begin_impatient,
    /// For statements that are each safe to repeat. The engine may commit each by itself, even one that throws.
    begin_repeatable,
    commit,
    /// Never throws, and does nothing outside a transaction.
    roll_back,
    /// Savepoints nest. The two after this end the innermost.
    savepoint,
    release_savepoint,
    undo_savepoint,
};

/// One connection to a database. Every call may block, and throws an `Error` when it fails. One thread at a time.
class Engine {
public:
    virtual ~Engine() = default;

    virtual Dialect dialect() const = 0;

    /// Runs one statement, in which each `?` stands for a parameter. Returns the number of rows changed.
    virtual std::int64_t execute(std::string_view sql, std::span<const Cell> parameters, const RowReader& read) = 0;
    /// The same for a game's SQL, which must leave the connection's settings as they were. It throws rather than
    /// store a value that its column would change.
    virtual std::int64_t execute_game_sql(std::string_view sql, std::span<const Cell> parameters,
                                          const RowReader& read) = 0;
    /// As `execute`, once for each group of `width` parameters, in as few round trips as possible.
    virtual std::vector<std::int64_t> execute_each(std::string_view sql, std::size_t width,
                                                   std::span<const Cell> parameters);

    /// A commit returns once it would survive a power cut. If it throws anything but `InDoubt`, nothing was stored.
    virtual void control(Control action) = 0;
    /// The next transaction waits for those of any node that have named this key, in order, before it takes its
    /// snapshot. Only PostgreSQL needs it.
    virtual void queue_for(std::string_view /*key*/) {}
    /// Throws if a deferred constraint would fail a commit now. Only SQLite, where units share a commit, checks.
    virtual void check_constraints() {}
    /// Also false after a failure that rolled back the whole transaction.
    virtual bool in_transaction() const = 0;
    /// Returns whether the commit that was in doubt took effect. Throws while that cannot be known.
    virtual bool resolve_commit() = 0;

    /// How long a statement may take, on PostgreSQL from the next transaction on.
    virtual void set_limit(Milliseconds limit) = 0;

    std::int64_t run(std::string_view sql, std::initializer_list<Cell> parameters = {}, const RowReader& read = {}) {
        return execute(sql, {parameters.begin(), parameters.size()}, read);
    }

    /// Returns the first column of the last row, or 0.
    std::int64_t integer(std::string_view sql, std::initializer_list<Cell> parameters = {});
    /// Returns the first column of each row.
    std::vector<std::string> strings(std::string_view sql, std::initializer_list<Cell> parameters = {});
};

/// Faults that both engines report in the same words.
namespace fault {

inline Error no_statement() { return Error("the SQL holds no statement"); }
inline Error several_statements() { return Error("the SQL holds more than one statement (run them one by one)"); }
inline Error zero_byte() { return Error("the SQL holds a zero byte (pass data as a parameter)"); }
inline Error ends_transaction() { return Error("SQL cannot begin or end a transaction (use db.transaction)"); }

inline Error changes_connection(std::string_view what) {
    return Error("{} is refused: every service shares the connection", what);
}

inline Error parameter_count(std::size_t wanted, std::size_t given) {
    return Error("the SQL takes {} parameters, not {}", wanted, given);
}

inline Error too_slow(Milliseconds limit) {
    return Error(R"(the statement took over {} ms (add an index, or raise the config key "database_timeout"))",
                 limit.count());
}

}  // namespace fault

}  // namespace skyloom::db
