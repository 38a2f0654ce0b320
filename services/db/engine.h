#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "framework/core/scheduler/clock.h"
#include "framework/core/text/error.h"

namespace skyloom::db {

struct Blob {
    std::string_view bytes;
};

/// A boolean. Only the rows of `execute_foreign` hold one; the others hold 1 or 0.
struct Flag {
    bool value;
};

/// A parameter, or one column of a row: NULL, an integer, a float, text, a blob or a flag.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string_view, Blob, Flag>;

/// Valid during the call that it is given to, in which the engine must not be used.
struct Row {
    std::span<const std::string_view> names;
    std::span<const Cell> cells;

    /// These throw if the column holds something else.
    std::int64_t integer(std::size_t column) const;
    std::string_view bytes(std::size_t column) const;
    bool is_null(std::size_t column) const { return cells[column].index() == 0; }
};

using RowReader = std::function<void(const Row&)>;

/// A commit may have taken effect, or not. `Engine::settle` must succeed before anything else is asked.
class InDoubt : public Error {
public:
    using Error::Error;
};

/// A statement has failed over another transaction's locks or writes, and may succeed in a new transaction.
class Conflict : public Error {
public:
    using Error::Error;
};

enum class Dialect { sqlite, postgresql };

/// What a connection is for.
struct Access {
    /// It may create the database, and brings our schema up to date.
    bool writes = true;
    /// No server may be using the database.
    bool alone = false;
};

/// As a limit: there is none.
constexpr Milliseconds unlimited{0};

/// One connection to a database. Every call may block, and throws an `Error` when it fails. One thread at a time.
class Engine {
public:
    enum class Control {
        begin_reading,
        begin_writing,
        /// The transaction reads one snapshot, and what it writes is as if it had run alone.
        begin_isolated,
        commit,
        /// Never throws, and does nothing outside a transaction.
        roll_back,
        /// A step is a part of a transaction that can be undone alone.
        begin_step,
        keep_step,
        undo_step,
    };

    virtual ~Engine() = default;

    virtual Dialect dialect() const = 0;

    /// Runs one statement, in which each `?` stands for a parameter. Gives the number of rows that it changed.
    virtual std::int64_t execute(std::string_view sql, std::span<const Cell> parameters, const RowReader& read) = 0;
    /// The same for a game's SQL, which must leave the connection's settings as they were. It throws rather than
    /// store a value that its column would change.
    virtual std::int64_t execute_foreign(std::string_view sql, std::span<const Cell> parameters,
                                         const RowReader& read) = 0;
    /// As `execute`, for each run of `width` parameters in turn, with as few round trips as can be.
    virtual std::vector<std::int64_t> execute_each(std::string_view sql, std::size_t width,
                                                   std::span<const Cell> parameters);

    /// A commit returns once it would survive a power cut. If it throws anything but `InDoubt`, nothing was stored.
    virtual void control(Control action) = 0;
    /// False also after a failure that has taken the whole transaction with it.
    virtual bool in_transaction() const = 0;
    /// Whether the commit that was in doubt took effect. It throws for as long as that cannot be known.
    virtual bool settle() { return false; }

    /// How long a statement may take, from the next transaction on.
    virtual void set_limit(Milliseconds limit) = 0;

    std::int64_t run(std::string_view sql, std::initializer_list<Cell> parameters = {}, const RowReader& read = {}) {
        return execute(sql, {parameters.begin(), parameters.size()}, read);
    }

    /// The first column of the last row, or 0.
    std::int64_t integer(std::string_view sql, std::initializer_list<Cell> parameters = {});
};

/// Faults that both engines report in the same words.
namespace fault {

Error no_statement();
Error several_statements();
Error zero_byte();
Error ends_transaction();
Error changes_connection(std::string_view what);
Error parameter_count(std::size_t wanted, std::size_t given);
Error too_slow(Milliseconds limit);

}  // namespace fault

}  // namespace skyloom::db
