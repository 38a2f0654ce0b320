#include "services/db/sqlite/sqlite_engine.h"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <utility>

#include "services/db/sqlite/cells.h"
#include "services/db/sqlite/files.h"
#include "services/db/sqlite/logs.h"
#include "services/db/sqlite/statement_cache.h"

namespace skyloom::db {

namespace {

constexpr int instructions_per_clock_check = 1000;
constexpr std::size_t max_cached_statements = 256;

/// Any other PRAGMA with a value would change the connection, or silently do nothing inside a transaction.
bool pragma_may_take_a_value(const char* name) {
    constexpr auto harmless = std::to_array<const char*>(
        {"application_id", "defer_foreign_keys", "foreign_key_check", "foreign_key_list", "incremental_vacuum",
         "index_info", "index_list", "index_xinfo", "integrity_check", "optimize", "quick_check", "table_info",
         "table_list", "table_xinfo", "user_version", "wal_checkpoint"});
    return std::ranges::any_of(harmless, [&](const char* each) { return sqlite3_stricmp(each, name) == 0; });
}

template <auto function>
struct Release {
    void operator()(auto* handle) const noexcept { function(handle); }
};

using Statement = std::unique_ptr<sqlite3_stmt, Release<sqlite3_finalize>>;

/// Also unbinds the parameters, which the statement does not own.
void reset_statement(sqlite3_stmt* statement) {
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
}

class SqliteEngine final : public Engine {
public:
    SqliteEngine(const std::string& path, Access access, Milliseconds limit)
        : file_(!is_memory_path(path) && (access.writes || access.alone) ? lock_file(path, access.writes)
                                                                         : net::Descriptor(-1)),
          writes_(access.writes),
          lock_wait_ms_(limit == unlimited ? 10'000 : static_cast<int>(limit.count() / 2)),
          limit_(limit) {
        sqlite3* opened = nullptr;
        const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI;
        const int status = sqlite3_open_v2(path.c_str(), &opened, flags, nullptr);
        connection_.reset(opened);
        check(status);
        check(sqlite3_busy_timeout(opened, lock_wait_ms_));
        // A backup's change of mode touches only its header. A crash would leave a journal, which `check_logs` refuses.
        if (access.writes && is_in_rollback_mode(path)) run_trusted("PRAGMA journal_mode = MEMORY");
        if (access.writes) run_trusted("PRAGMA journal_mode = WAL");
        run_trusted("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
        // By default a batch of 1,000 saves overflows the cache, and makes a checkpoint write it all a second time.
        run_trusted("PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 4096");
        // A long reader or a large transaction grows the log, which would keep that size until the connection ends.
        run_trusted("PRAGMA journal_size_limit = 33554432");
        if (access.writes && file_) {
            run_trusted("SELECT count(*) FROM sqlite_schema");  // A read makes the log.
            files_.emplace(file_.get(), opened);
            // `db copy` may leave values that are not in canonical form.
            if (!access.alone)
                close_marker_.emplace(file_.get(), sqlite3_filename_wal(sqlite3_db_filename(opened, "main")));
        }
        sqlite3_progress_handler(opened, instructions_per_clock_check, is_overdue, this);
        check(sqlite3_set_authorizer(opened, authorize, this));
        check(sqlite::add_functions(opened));
        if (!close_marker_) return;
        const std::int64_t data_version = integer("PRAGMA data_version");
        if (close_marker_->is_unchanged()) game_.skip_first_scan(data_version);
    }

    ~SqliteEngine() override {
        if (close_marker_ && game_.has_no_strays()) close_marker_->write_on_close();
    }

    Dialect dialect() const override { return Dialect::sqlite; }

    std::int64_t execute(std::string_view sql, std::span<const Cell> parameters, const RowReader& read) override {
        began_ = std::chrono::steady_clock::now();
        const std::unique_ptr<sqlite3_stmt, Release<reset_statement>> statement(prepared(sql));
        bind(statement.get(), parameters);
        const std::int64_t changed_before = sqlite3_total_changes64(connection_.get());
        int status = sqlite3_step(statement.get());
        // The names are asked for after a step, which prepares the statement again if a table has changed.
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
                cells_.push_back(sqlite::cell_of(statement.get(), static_cast<int>(cells_.size())));
            }
            read({names_, cells_});
        }
        if (status != SQLITE_DONE) check(status);
        // After a statement that changes nothing, `sqlite3_changes64` still reports an earlier one.
        return sqlite3_total_changes64(connection_.get()) == changed_before ? 0 : sqlite3_changes64(connection_.get());
    }

    std::int64_t execute_game_sql(std::string_view sql, std::span<const Cell> parameters,
                                  const RowReader& read) override {
        began_ = std::chrono::steady_clock::now();
        return game_.run(sql, parameters, read);
    }

    void control(Control action) override {
        const bool begins = action == Control::begin_writing || action == Control::begin_isolated ||
                            action == Control::begin_impatient || action == Control::begin_repeatable;
        if (begins || (action == Control::begin_reading && (!writes_ || game_.needs_first_scan()))) {
            game_.before_transaction(writes_);
        }
        if (action == Control::undo_savepoint) game_.after_undo();
        switch (action) {
            case Control::begin_reading: return check(try_control("BEGIN"));
            case Control::begin_repeatable:
            case Control::begin_writing: return check(try_control("BEGIN IMMEDIATE"));
            case Control::begin_isolated: return check(try_control(writes_ ? "BEGIN IMMEDIATE" : "BEGIN"));
            case Control::begin_impatient: return begin_impatient();
            case Control::commit: return commit();
            case Control::roll_back: return static_cast<void>(try_trusted("ROLLBACK"));
            case Control::savepoint: return check(try_control("SAVEPOINT step"));
            case Control::undo_savepoint: check(try_control("ROLLBACK TO step")); [[fallthrough]];
            case Control::release_savepoint: return check(try_control("RELEASE step"));
        }
    }

    void check_constraints() override {
        int is_violated = 0;
        int unused = 0;
        check(sqlite3_db_status(connection_.get(), SQLITE_DBSTATUS_DEFERRED_FKS, &is_violated, &unused, 0));
        if (is_violated != 0) throw Error("FOREIGN KEY constraint failed");
    }

    bool in_transaction() const override { return sqlite3_get_autocommit(connection_.get()) == 0; }

    // The commit in doubt is not in the log's index, so only a recovery could find it. This write overwrites it.
    bool resolve_commit() override {
        try_trusted("ROLLBACK");
        run("INSERT INTO skyloom_commits VALUES (0, 1, 0) ON CONFLICT (writer) DO UPDATE SET serial = serial + 1");
        return false;
    }

    void set_limit(Milliseconds limit) override { limit_ = limit; }

private:
    /// If the write lock is taken, the transaction only reads for now.
    void begin_impatient() {
        sqlite3_busy_timeout(connection_.get(), 0);
        const int status = try_control("BEGIN IMMEDIATE");
        sqlite3_busy_timeout(connection_.get(), lock_wait_ms_);
        if (status != SQLITE_OK) check(try_control("BEGIN"));
    }

    /// A failure that comes after the last write to the log, such as a failed sync, leaves the commit complete in the
    /// log.
    void commit() {
        if (files_ && sqlite3_txn_state(connection_.get(), "main") == SQLITE_TXN_WRITE) files_->before_commit(*this);
        const int status = try_control("COMMIT");
        const bool unwritten = sqlite3_extended_errcode(connection_.get()) == SQLITE_IOERR_WRITE;
        if ((status == SQLITE_IOERR || status == SQLITE_NOMEM) && !unwritten) {
            throw InDoubt("{}", sqlite3_errmsg(connection_.get()));
        }
        check(status);
    }

    /// A game's SQL shares its connection and its transaction with other services' work, so it must change neither.
    static int authorize(void* engine, int action, const char* name, const char* value, const char* /*database*/,
                         const char* within) {
        const bool ours_alone = action == SQLITE_TRANSACTION || action == SQLITE_SAVEPOINT || action == SQLITE_ATTACH ||
                                (action == SQLITE_PRAGMA && value != nullptr && !pragma_may_take_a_value(name));
        auto& self = *static_cast<SqliteEngine*>(engine);
        if (self.info_ != nullptr && !self.info_->note(action, name, value, within)) return SQLITE_DENY;
        // A backup's VACUUM begins a transaction of its own.
        if (!ours_alone || self.trusted_ || !self.writes_) return SQLITE_OK;
        self.refused_action_ = action;
        return SQLITE_DENY;
    }

    static int is_overdue(void* engine) {
        const auto& self = *static_cast<SqliteEngine*>(engine);
        const bool limited = !self.trusted_ && self.limit_ != unlimited;
        return limited && std::chrono::steady_clock::now() - self.began_ > self.limit_ ? 1 : 0;
    }

    void check(int status) const {
        if (status == SQLITE_OK) return;
        if (status == SQLITE_AUTH && refused_action_ == SQLITE_PRAGMA) {
            throw fault::changes_connection("a PRAGMA that sets an option");
        }
        if (status == SQLITE_AUTH && refused_action_ == SQLITE_ATTACH) throw fault::changes_connection("ATTACH");
        if (status == SQLITE_AUTH) throw fault::ends_transaction();
        if (status == SQLITE_BUSY && in_transaction()) throw Conflict("{}", sqlite3_errmsg(connection_.get()));
        if (status == SQLITE_INTERRUPT) throw fault::too_slow(limit_);
        throw Error("{}", sqlite3_errmsg(connection_.get()));
    }

    int try_trusted(const char* sql) {
        trusted_ = true;
        const int status = sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr);
        trusted_ = false;
        return status;
    }

    /// As `try_trusted` for one statement, which stays prepared. A game's SQL must not find it in `statements_`.
    int try_control(std::string_view sql) {
        trusted_ = true;
        Statement& statement = controls_[sql];
        int status = SQLITE_OK;
        if (!statement) {
            sqlite3_stmt* made = nullptr;
            status = sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &made, nullptr);
            statement.reset(made);
        }
        if (status == SQLITE_OK) {
            sqlite3_step(statement.get());
            status = sqlite3_reset(statement.get());
        }
        trusted_ = false;
        return status;
    }

    void run_trusted(const char* sql) { check(try_trusted(sql)); }

    /// Takes the first statement off `sql`. Null if there are only blanks and comments.
    Statement prepare_first(std::string_view& sql) const {
        if (sql.empty()) return nullptr;
        sqlite3_stmt* statement = nullptr;
        const char* rest = nullptr;
        check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, &rest));
        sql.remove_prefix(static_cast<std::size_t>(rest - sql.data()));
        return Statement(statement);
    }

    Statement compile(std::string_view sql) const {
        if (sql.find('\0') != std::string_view::npos) throw fault::zero_byte();
        std::string_view rest = sql;
        Statement statement = prepare_first(rest);
        if (!statement) throw fault::no_statement();
        if (!is_blank(rest)) throw fault::several_statements();
        return statement;
    }

    sqlite3_stmt* prepared(std::string_view sql) {
        if (const auto found = statements_.find(sql); found != statements_.end()) return found->second.get();
        Statement statement = compile(sql);
        if (statements_.size() == max_cached_statements) statements_.clear();
        return statements_.emplace(sql, std::move(statement)).first->second.get();
    }

    sqlite::StatementInfo inspect(std::string_view sql) {
        sqlite::StatementInfo info;
        const auto stop_noting = [](SqliteEngine* self) { self->info_ = nullptr; };
        const std::unique_ptr<SqliteEngine, decltype(stop_noting)> noting(this, stop_noting);
        info_ = &info;
        info.note_results(compile(sql).get());
        return info;
    }

    /// Outside a transaction. No trigger or foreign key sees it.
    void rewrite_values() {
        const Milliseconds limit = std::exchange(limit_, unlimited);
        const auto restore = [&](SqliteEngine* /*self*/) {
            limit_ = limit;
            if (in_transaction()) try_trusted("ROLLBACK");
            sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 1, nullptr);
            sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_ENABLE_FKEY, 1, nullptr);
        };
        const std::unique_ptr<SqliteEngine, decltype(restore)> restoring(this, restore);
        const std::vector<std::string> updates = sqlite::canonicalizing_updates(*this);
        if (updates.empty()) return;
        sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
        sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_ENABLE_FKEY, 0, nullptr);
        run_trusted("BEGIN IMMEDIATE");
        for (const std::string& update : updates) run(update);
        commit();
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
        if (parameters.size() != wanted) throw fault::parameter_count(wanted, parameters.size());
        int index = 0;
        for (const Cell& cell : parameters) check(sqlite::bind_cell(statement, ++index, cell));
    }

    // Closing any descriptor of the file drops SQLite's locks on it, so this one outlives the connection.
    net::Descriptor file_;
    std::optional<CloseMarker> close_marker_;
    std::unique_ptr<sqlite3, Release<sqlite3_close>> connection_;
    // Destroyed before the connection, so that the connection can lock the file for its last checkpoint.
    std::optional<FileGuard> files_;
    std::map<std::string, Statement, std::less<>> statements_;
    /// By string literals.
    std::map<std::string_view, Statement> controls_;
    sqlite::StatementCache game_{*this, [this](std::string_view sql) { return inspect(sql); },
                                 [this] { rewrite_values(); }};
    /// Set while a game's statement is compiled.
    sqlite::StatementInfo* info_ = nullptr;
    std::vector<std::string_view> names_;
    std::vector<Cell> cells_;
    int refused_action_ = 0;
    bool trusted_ = false;
    bool writes_;
    int lock_wait_ms_;
    Milliseconds limit_;
    std::chrono::steady_clock::time_point began_;
};

}  // namespace

std::unique_ptr<Engine> open_sqlite(const std::string& path, Access access, Milliseconds limit) {
    return std::make_unique<SqliteEngine>(path, access, limit);
}

}  // namespace skyloom::db
