#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace skyloom::db {

struct Blob {
    std::string_view bytes;
};

/// A parameter, or one column of a row: NULL, an integer, a float, text or a blob.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string_view, Blob>;

/// Valid during the call that it is given to.
struct Row {
    std::span<const std::string_view> names;
    std::span<const Cell> cells;

    /// Throws if the column holds something else.
    std::int64_t integer(std::size_t column) const;
};

using RowReader = std::function<void(const Row&)>;

/// One connection to a database. Every call may block, and throws an `Error` when it fails. One thread at a time.
class Engine {
public:
    /// A step is a part of a transaction that can be undone alone.
    enum class Control { begin_reading, begin_writing, commit, roll_back, begin_step, keep_step, undo_step };

    virtual ~Engine() = default;

    /// Runs one statement, in which each `?` stands for a parameter. Gives the number of rows that it changed.
    virtual std::int64_t execute(std::string_view sql, std::span<const Cell> parameters, const RowReader& read) = 0;

    /// A commit returns once it would survive a power cut.
    virtual void control(Control action) = 0;
    /// False also after a failure that has taken the whole transaction with it.
    virtual bool in_transaction() const = 0;

    /// What each version of our schema adds to the one before, in this engine's dialect. The first is version 1.
    virtual std::span<const std::span<const std::string_view>> migrations() const = 0;

    std::int64_t run(std::string_view sql, std::initializer_list<Cell> parameters = {}, const RowReader& read = {}) {
        return execute(sql, {parameters.begin(), parameters.size()}, read);
    }
};

/// Opens what the config key `database` names, and brings our schema up to date. A path is relative to `folder`.
std::unique_ptr<Engine> open_engine(const std::string& location, const std::filesystem::path& folder);

}  // namespace skyloom::db
