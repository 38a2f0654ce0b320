#include "services/db/sqlite_engine.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include <map>
#include <optional>
#include <system_error>
#include <vector>

#include "framework/core/error.h"
#include "services/db/sqlite_schema.h"

namespace skyloom::db {

namespace {

/// How long a write waits for another program's lock.
constexpr int lock_patience_ms = 2000;
constexpr std::size_t max_cached_statements = 256;

/// Keeps other servers off a file. SQLite's own locks are of another kind, so its shell and backups still get in.
class Claim {
public:
    explicit Claim(const std::string& path) : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
        if (descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
        const int error = errno;
        if (descriptor_ >= 0) close(descriptor_);
        throw Error(R"({} (set another file in "database"))",
                    error == EWOULDBLOCK ? "another server is using it" : std::generic_category().message(error));
    }

    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { close(descriptor_); }

private:
    int descriptor_;
};

template <auto function>
struct Release {
    void operator()(auto* handle) const noexcept { function(handle); }
};

using Statement = std::unique_ptr<sqlite3_stmt, Release<sqlite3_finalize>>;

struct BindCell {
    sqlite3_stmt* statement;
    int index;

    // To SQLite a null pointer is NULL, not an empty string.
    static const char* start_of(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

    int operator()(std::monostate /*null*/) const { return sqlite3_bind_null(statement, index); }
    int operator()(std::int64_t value) const { return sqlite3_bind_int64(statement, index, value); }
    int operator()(double value) const { return sqlite3_bind_double(statement, index, value); }
    int operator()(std::string_view text) const {
        return sqlite3_bind_text64(statement, index, start_of(text), text.size(), SQLITE_STATIC, SQLITE_UTF8);
    }
    int operator()(Blob blob) const {
        return sqlite3_bind_blob64(statement, index, start_of(blob.bytes), blob.bytes.size(), SQLITE_STATIC);
    }
};

Cell cell_of(sqlite3_stmt* statement, int column) {
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL) return {};
    if (type == SQLITE_INTEGER) return std::int64_t{sqlite3_column_int64(statement, column)};
    if (type == SQLITE_FLOAT) return sqlite3_column_double(statement, column);
    const auto* start = static_cast<const char*>(sqlite3_column_blob(statement, column));
    const std::string_view bytes(start, static_cast<std::size_t>(sqlite3_column_bytes(statement, column)));
    return type == SQLITE_TEXT ? Cell(bytes) : Cell(Blob{bytes});
}

class SqliteEngine final : public Engine {
public:
    explicit SqliteEngine(const std::string& path) {
        if (path != sqlite_in_memory) claim_.emplace(path);
        sqlite3* opened = nullptr;
        const int status = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
        connection_.reset(opened);
        check(status);
        check(sqlite3_busy_timeout(opened, lock_patience_ms));
        run_trusted("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
        check(sqlite3_set_authorizer(opened, authorize, this));
    }

    std::int64_t execute(std::string_view sql, std::span<const Cell> parameters, const RowReader& read) override {
        const std::unique_ptr<sqlite3_stmt, Release<sqlite3_reset>> statement(prepared(sql));
        bind(statement.get(), parameters);
        const std::int64_t changed_before = sqlite3_total_changes64(connection_.get());
        int status = sqlite3_step(statement.get());
        // The names are asked for after a step, which prepares the statement anew if a table has changed.
        names_.clear();
        for (int column = 0; status == SQLITE_ROW && column < sqlite3_column_count(statement.get()); ++column) {
            const char* name = sqlite3_column_name(statement.get(), column);
            if (name == nullptr) throw std::bad_alloc();
            names_.emplace_back(name);
        }
        for (; status == SQLITE_ROW; status = sqlite3_step(statement.get())) {
            if (!read) continue;
            cells_.clear();
            while (cells_.size() < names_.size()) {
                cells_.push_back(cell_of(statement.get(), static_cast<int>(cells_.size())));
            }
            read({names_, cells_});
        }
        if (status != SQLITE_DONE) check(status);
        // After a statement that changes nothing, `sqlite3_changes64` still tells of an earlier one.
        return sqlite3_total_changes64(connection_.get()) == changed_before ? 0 : sqlite3_changes64(connection_.get());
    }

    void control(Control action) override {
        switch (action) {
            case Control::begin_reading: return run_trusted("BEGIN");
            case Control::begin_writing: return run_trusted("BEGIN IMMEDIATE");
            case Control::commit: return run_trusted("COMMIT");
            case Control::roll_back: return run_trusted("ROLLBACK");
            case Control::begin_step: return run_trusted("SAVEPOINT step");
            case Control::keep_step: return run_trusted("RELEASE step");
            case Control::undo_step: return run_trusted("ROLLBACK TO step; RELEASE step");
        }
    }

    bool in_transaction() const override { return sqlite3_get_autocommit(connection_.get()) == 0; }

    std::span<const std::span<const std::string_view>> migrations() const override { return sqlite_migrations; }

private:
    /// A game's SQL shares its transaction with other services' work, so it must not end it.
    static int authorize(void* engine, int action, const char* /*first*/, const char* /*second*/,
                         const char* /*database*/, const char* /*trigger*/) {
        const bool ours_alone = action == SQLITE_TRANSACTION || action == SQLITE_SAVEPOINT;
        return ours_alone && !static_cast<SqliteEngine*>(engine)->trusted_ ? SQLITE_DENY : SQLITE_OK;
    }

    void check(int status) const {
        if (status == SQLITE_OK) return;
        if (status == SQLITE_AUTH) throw Error("SQL cannot begin or end a transaction: each statement is one already");
        throw Error("{}", sqlite3_errmsg(connection_.get()));
    }

    void run_trusted(const char* sql) {
        trusted_ = true;
        const int status = sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr);
        trusted_ = false;
        check(status);
    }

    /// Takes the first statement off `sql`. Null if there are only blanks and comments.
    Statement prepare_first(std::string_view& sql) const {
        if (sql.empty()) return nullptr;
        sqlite3_stmt* statement = nullptr;
        const char* rest = nullptr;
        check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, &rest));
        sql.remove_prefix(static_cast<std::size_t>(rest - sql.data()));
        return Statement(statement);
    }

    sqlite3_stmt* prepared(std::string_view sql) {
        if (const auto found = statements_.find(sql); found != statements_.end()) return found->second.get();
        std::string_view rest = sql;
        Statement statement = prepare_first(rest);
        if (!statement) throw Error("the SQL holds no statement");
        if (!is_blank(rest)) throw Error("the SQL holds more than one statement (run them one by one)");
        if (statements_.size() == max_cached_statements) statements_.clear();
        return statements_.emplace(sql, std::move(statement)).first->second.get();
    }

    bool is_blank(std::string_view sql) const {
        try {
            return !prepare_first(sql) && sql.empty();
        } catch (const Error&) {
            return false;
        }
    }

    void bind(sqlite3_stmt* statement, std::span<const Cell> parameters) const {
        const auto wanted = static_cast<std::size_t>(sqlite3_bind_parameter_count(statement));
        if (parameters.size() != wanted) throw Error("the SQL takes {} parameters, not {}", wanted, parameters.size());
        int index = 0;
        for (const Cell& cell : parameters) check(std::visit(BindCell{statement, ++index}, cell));
    }

    // Closing any descriptor of the file drops SQLite's locks on it, so the claim outlives the connection.
    std::optional<Claim> claim_;
    std::unique_ptr<sqlite3, Release<sqlite3_close>> connection_;
    std::map<std::string, Statement, std::less<>> statements_;
    std::vector<std::string_view> names_;
    std::vector<Cell> cells_;
    bool trusted_ = false;
};

}  // namespace

std::unique_ptr<Engine> open_sqlite(const std::string& path) { return std::make_unique<SqliteEngine>(path); }

}  // namespace skyloom::db
