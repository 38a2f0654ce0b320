#include <deque>

#include "services/db/commands/catalog.h"
#include "services/db/commands/commands.h"
#include "services/db/postgres/sql.h"

namespace skyloom::db {

namespace {

using catalog::Names;
using catalog::quote;
using Control = Engine::Control;
using Progress = std::function<void(std::string_view)>;

constexpr std::size_t batch_cells = 8192;
constexpr std::size_t batch_bytes = std::size_t{8} << 20;

/// A number as its digits, and a string as its bytes: the same value in both engines, whatever its column's type.
std::string text_of(const Row& row, std::size_t column) {
    if (const auto* integer = std::get_if<std::int64_t>(&row.cells[column])) return std::to_string(*integer);
    if (const auto* real = std::get_if<double>(&row.cells[column])) return fmt::format("{}", *real);
    return std::string(row.bytes(column));
}

/// Of a table's rows, in any order.
struct Digest {
    std::int64_t rows = 0;
    std::size_t sum = 0;

    void add(const Row& row) {
        std::string hashes;
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            hashes += row.is_null(column) ? "," : fmt::format("{},", std::hash<std::string>()(text_of(row, column)));
        }
        sum += std::hash<std::string>()(hashes);
        ++rows;
    }

    bool operator==(const Digest&) const = default;
};

/// Rows on their way into a table.
class Inserter {
public:
    Inserter(Engine& engine, std::string sql) : engine_(engine), sql_(std::move(sql)) {}

    void add(const Row& row) {
        width_ = row.cells.size();
        for (std::size_t column = 0; column < width_; ++column) {
            const Cell& cell = row.cells[column];
            const bool number = std::holds_alternative<std::int64_t>(cell) || std::holds_alternative<double>(cell);
            // PostgreSQL reads text as its column's type, so that 1 fits a BOOLEAN.
            if (row.is_null(column) || (number && engine_.dialect() == Dialect::sqlite)) {
                cells_.push_back(cell);
                continue;
            }
            const std::string_view bytes = strings_.emplace_back(text_of(row, column));
            cells_.push_back(std::holds_alternative<Blob>(cell) ? Cell(Blob{bytes}) : Cell(bytes));
            bytes_ += bytes.size();
        }
        if (cells_.size() >= batch_cells || bytes_ >= batch_bytes) flush();
    }

    void flush() {
        engine_.execute_each(sql_, width_, cells_);
        cells_.clear();
        strings_.clear();
        bytes_ = 0;
    }

private:
    Engine& engine_;
    std::string sql_;
    std::size_t width_ = 0;
    std::size_t bytes_ = 0;
    std::vector<Cell> cells_;
    std::deque<std::string> strings_;
};

/// One run of the command.
class Copy {
public:
    Copy(Engine& from, Engine& to, const Progress& progress) : from_(from), to_(to), progress_(progress) {}

    void run() {
        const Names tables = catalog::tables(from_);
        const Names existing = catalog::tables(to_);
        if (to_.integer("SELECT count(*) FROM skyloom_players") > 0) throw Error("the target has players already");
        clear_migrations();
        for (const std::string& table : tables) {
            if (table == "skyloom_schema" || table == "skyloom_commits" || table == "skyloom_singletons") continue;
            if (table == "skyloom_history" || table == "skyloom_stamp") continue;
            try {
                if (catalog::find(existing, table) == nullptr) create(table);
                const Names targets = catalog::tables(to_);
                const std::string* target = catalog::find(targets, table);
                if (target == nullptr) throw Error("the target cannot have a table of that name");
                copy_rows(table, *target);
            } catch (const Error& error) {
                throw Error("the table {}: {}", table, error.what());
            }
        }
        if (from_.dialect() == Dialect::sqlite) create_the_rest(existing);
    }

private:
    /// The game may have run on the target to make its tables, and must have come just as far there.
    void clear_migrations() {
        constexpr std::string_view sql = "SELECT max(number) FROM skyloom_migrations WHERE name = ?";
        for (const std::string& name : catalog::strings(to_, "SELECT DISTINCT name FROM skyloom_migrations")) {
            const std::int64_t source = from_.integer(sql, {name});
            const std::int64_t target = to_.integer(sql, {name});
            if (source == target) continue;
            throw Error(R"(the source has had {} steps of "{}", and the target {} (run the same code on both))", source,
                        name, target);
        }
        to_.run("DELETE FROM skyloom_migrations");
    }

    void create(const std::string& table) {
        constexpr std::string_view advice = "make it in the target first, by hand or by starting the game there once";
        if (from_.dialect() != Dialect::sqlite) throw Error("the target lacks it ({})", advice);
        const std::string sql =
            catalog::strings(from_, "SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ?", {table}).at(0);
        try {
            to_.run(to_.dialect() == Dialect::sqlite ? sql : postgres::table_from_sqlite(sql));
        } catch (const Error& error) {
            throw Error("its definition is refused: {} ({})", error.what(), advice);
        }
    }

    void copy_rows(const std::string& source, const std::string& target) {
        if (to_.integer(fmt::format("SELECT 1 FROM {} LIMIT 1", quote(target))) != 0) {
            throw Error("it has rows in the target (empty it there first)");
        }
        const Names target_columns = catalog::columns(to_, target);
        std::string read, written, marks;
        for (const std::string& column : catalog::columns(from_, source)) {
            const std::string* match = catalog::find(target_columns, column);
            if (match == nullptr) throw Error("the target lacks its column {}", column);
            const char* const comma = marks.empty() ? "" : ", ";
            read += comma + quote(column);
            written += comma + quote(*match);
            marks.append(comma) += '?';
        }
        const char* const overriding = to_.dialect() == Dialect::postgresql ? "OVERRIDING SYSTEM VALUE" : "";
        Inserter inserter(to_,
                          fmt::format("INSERT INTO {} ({}) {} VALUES ({})", quote(target), written, overriding, marks));

        const std::int64_t total = from_.integer("SELECT count(*) FROM " + quote(source));
        auto reported = std::chrono::steady_clock::now();
        Digest sent, stored;
        from_.run(fmt::format("SELECT {} FROM {}", read, quote(source)), {}, [&](const Row& row) {
            inserter.add(row);
            sent.add(row);
            if (std::chrono::steady_clock::now() - reported < std::chrono::seconds(1)) return;
            reported = std::chrono::steady_clock::now();
            progress_(fmt::format("{}: {} of {} rows", source, sent.rows, total));
        });
        inserter.flush();
        to_.run(fmt::format("SELECT {} FROM {}", written, quote(target)), {}, [&](const Row& row) { stored.add(row); });
        if (stored != sent)
            throw Error("it does not read back the same (give its columns types that hold every value)");
        catalog::count_from(to_, target, catalog::last_id(from_, source));
        progress_(fmt::format("{}: {} rows copied and checked", source, total));
    }

    /// The views, and the indexes and triggers of the tables that this run has made. Triggers must not see the copy.
    void create_the_rest(const Names& existing) {
        const auto create_one = [&](const Row& row) {
            const std::string_view type = row.bytes(0);
            if (catalog::find(existing, std::string(row.bytes(2))) != nullptr) return;
            to_.control(Control::begin_step);
            try {
                to_.run(row.bytes(3));
                to_.control(Control::keep_step);
            } catch (const Error& error) {
                to_.control(Control::undo_step);
                progress_(fmt::format("warning: the {} {} is not copied: {}", type, row.bytes(1), error.what()));
            }
        };
        from_.run(
            "SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE type <> 'table' AND sql NOTNULL ORDER BY rowid",
            {}, create_one);
    }

    Engine& from_;
    Engine& to_;
    const Progress& progress_;
};

}  // namespace

void copy(const Location& from, const Location& to, const Progress& progress) {
    const std::unique_ptr<Engine> source = from.open({.writes = false, .alone = true}, unlimited);
    const std::unique_ptr<Engine> target = to.open({.writes = true, .alone = true}, unlimited);
    try {
        source->control(Control::begin_isolated);
        target->control(Control::begin_writing);
        Copy(*source, *target, progress).run();
        target->control(Control::commit);
    } catch (const InDoubt& error) {
        throw Error("all was copied or nothing was (try again, which refuses if it was all): {}", error.what());
    } catch (const Error& error) {
        throw Error("nothing was copied: {}", error.what());
    }
}

}  // namespace skyloom::db
