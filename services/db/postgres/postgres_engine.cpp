#include "services/db/postgres/postgres_engine.h"

#include <array>
#include <cstdlib>
#include <random>
#include <utility>

#include "services/db/postgres/session.h"
#include "services/db/postgres/stored_values.h"

namespace skyloom::db {

namespace {

using postgres::Result;
using postgres::Statement;

constexpr std::size_t pipeline_depth = 256;

std::int64_t random_id() {
    std::random_device source;
    return std::uniform_int_distribution<std::int64_t>()(source);
}

std::int64_t rows_changed(PGresult* result) {
    const std::string_view tag = PQcmdStatus(result);
    return tag.starts_with("SELECT") ? 0 : std::strtoll(PQcmdTuples(result), nullptr, 10);
}

class PostgresEngine final : public Engine {
public:
    PostgresEngine(const std::string& url, Access access, Milliseconds limit, SchemaChanges schema_changes)
        : connection_(url), access_(access), limit_(limit), schema_changes_(std::move(schema_changes)) {
        session_.connect();
    }

    Dialect dialect() const override { return Dialect::postgresql; }

    std::int64_t execute(std::string_view sql, std::span<const Cell> parameters, const RowReader& read) override {
        const Statement& statement = prepared(sql, parameters);
        statements_.send(statement, postgres::Parameters(parameters, statement.types));
        return rows_changed(statements_.checked(statements_.receive(statement, read, false)).get());
    }

    // Any statement can change the session's settings through a function, so they are reset after each one, in the same
    // round trip. If the statement fails, the rollback resets them.
    std::int64_t execute_game_sql(std::string_view sql, std::span<const Cell> parameters,
                                  const RowReader& read) override {
        const auto [text, cells] = check_values(sql, parameters);
        const Statement& statement = prepared(text, cells);
        has_changed_schema_ = has_changed_schema_ || !statement.is_dml;
        // Prepared, because planning it each time would cost the server several times as much as a simple query.
        const Statement& settings = statements_.prepared(session_.settings(), {});
        const postgres::Parameters values(cells, statement.types);
        constexpr auto resets =
            std::to_array<const char*>({"RESET ALL", "RESET SESSION AUTHORIZATION", "RESET ROLE", "UNLISTEN *"});
        connection_.check(PQenterPipelineMode(connection_.get()));
        statements_.send(statement, values);
        for (const char* reset : resets) {
            connection_.check(PQsendQueryParams(connection_.get(), reset, 0, nullptr, nullptr, nullptr, nullptr, 0));
        }
        statements_.send(settings, postgres::Parameters({}, settings.types));
        connection_.check(PQpipelineSync(connection_.get()));
        Result result = statements_.receive(statement, read, true);
        std::vector<Result> rest = connection_.finish_pipeline(resets.size() + 1);
        result = statements_.checked(std::move(result));
        if (postgres::lacks_statement(rest.back())) {
            statements_.invalidate();
            throw fault::changes_connection("DEALLOCATE");
        }
        for (Result& reset : rest) statements_.checked(std::move(reset));
        return rows_changed(result.get());
    }

    std::vector<std::int64_t> execute_each(std::string_view sql, std::size_t width,
                                           std::span<const Cell> parameters) override {
        std::vector<std::int64_t> changed;
        while (!parameters.empty()) {
            // A pipeline has one prepared statement, so it ends where the parameters' types change.
            const Statement& statement = prepared(sql, parameters.first(width));
            const std::vector<Oid> signature = postgres::signature_of(parameters.first(width));
            std::deque<postgres::Parameters> runs;
            do {
                runs.emplace_back(parameters.first(width), statement.types);
                parameters = parameters.subspan(width);
            } while (!parameters.empty() && runs.size() < pipeline_depth &&
                     postgres::signature_of(parameters.first(width)) == signature);
            run_pipeline(statement, runs, changed);
        }
        return changed;
    }

    void control(Control action) override {
        switch (action) {
            case Control::begin_reading: return begin("READ COMMITTED READ ONLY");
            case Control::begin_writing: return begin("READ COMMITTED");
            case Control::begin_isolated: return begin(access_.writes ? "SERIALIZABLE" : "REPEATABLE READ READ ONLY");
            case Control::begin_impatient: return begin("SERIALIZABLE", true);
            case Control::begin_repeatable:
                // Without BEGIN and COMMIT, a statement takes one round trip in all.
                is_autocommit_ = session_.is_set_up();
                return is_autocommit_ ? void() : begin("READ COMMITTED");
            case Control::commit: return commit();
            case Control::roll_back: return roll_back();
            case Control::savepoint: return command("SAVEPOINT step");
            case Control::release_savepoint: return command("RELEASE step");
            case Control::undo_savepoint: forget_undone_schema(); return command("ROLLBACK TO step; RELEASE step");
        }
    }

    void queue_for(std::string_view key) override {
        turn_ = static_cast<std::int64_t>(std::hash<std::string_view>()(key) >> 1U);
    }

    bool in_transaction() const override {
        return connection_.is_open() && PQtransactionStatus(connection_.get()) != PQTRANS_IDLE;
    }

    // The commit in doubt holds this connection's row of `skyloom_commits` until it commits or rolls back, so
    // the write below waits for that. `pg_xact_status` would not do: after a crash a transaction's id can be reused.
    bool resolve_commit() override {
        try {
            begin("READ COMMITTED");
            const std::int64_t serial = integer(
                "INSERT INTO skyloom_commits AS old VALUES (?, 0, 0) "
                "ON CONFLICT (writer) DO UPDATE SET at = old.at RETURNING serial",
                {writer_});
            // This flushes the log past the commit in doubt, and waits for any standby that must have it.
            command("COMMIT");
            return serial == serial_;
        } catch (const Error&) {
            roll_back();
            throw;
        }
    }

    void set_limit(Milliseconds limit) override { limit_ = limit; }

private:
    void commit() {
        if (is_autocommit_) return;
        const bool wrote = mark_commit();
        try {
            command("COMMIT");
        } catch (const Error& error) {
            if (has_changed_schema_) ++*schema_changes_;
            if (wrote && !connection_.is_open()) throw InDoubt("{}", error.what());
            throw;
        }
        if (has_changed_schema_) ++*schema_changes_;
    }

    /// Returns false, and does nothing, if the transaction has not written.
    bool mark_commit() {
        constexpr std::string_view now = "CAST(extract(epoch FROM now()) * 1000 AS BIGINT)";
        static const std::string mark = fmt::format(
            "INSERT INTO skyloom_commits SELECT ?, ?, {} WHERE pg_current_xact_id_if_assigned() IS NOT NULL "
            "ON CONFLICT (writer) DO UPDATE SET serial = excluded.serial, at = excluded.at",
            now);
        if (is_read_only_ || run(mark, {writer_, ++serial_}) == 0) return false;
        // A serializable transaction that read the whole table would conflict with every other.
        if (!is_serializable_ && !std::exchange(has_pruned_commits_, true)) {
            run(fmt::format("DELETE FROM skyloom_commits WHERE writer IN (SELECT writer FROM skyloom_commits "
                            "WHERE at < {} - ? FOR UPDATE SKIP LOCKED)",
                            now),
                {Milliseconds(std::chrono::days(365)).count()});
        }
        return true;
    }

    void roll_back() {
        try {
            if (in_transaction()) command("ROLLBACK");
        } catch (const Error&) {
            connection_.close();
        }
    }

    void begin(std::string_view mode, bool is_impatient = false) {
        forget_undone_schema();
        has_changed_schema_ = false;
        is_autocommit_ = false;
        is_read_only_ = mode.ends_with("READ ONLY");
        is_serializable_ = mode == "SERIALIZABLE";
        session_.begin(mode, is_impatient, std::exchange(turn_, std::nullopt));
    }

    void forget_undone_schema() {
        if (has_changed_schema_) statements_.invalidate();
    }

    void command(const std::string& sql) { statements_.command(sql); }

    void refresh() {
        const std::uint64_t changes = *schema_changes_;
        if (std::exchange(schema_changes_seen_, changes) != changes) statements_.invalidate();
        statements_.refresh();
    }

    const Statement& prepared(std::string_view sql, std::span<const Cell> parameters) {
        refresh();
        return statements_.prepared(sql, parameters);
    }

    postgres::StoredValues::Checked check_values(std::string_view sql, std::span<const Cell> parameters) {
        refresh();
        if (std::exchange(generation_, statements_.generation()) != statements_.generation()) values_.forget();
        try {
            return values_.check(sql, parameters);
        } catch (const Error&) {
            values_.forget();  // Another node may have changed the column's type.
            throw;
        }
    }

    void run_pipeline(const Statement& statement, const std::deque<postgres::Parameters>& runs,
                      std::vector<std::int64_t>& changed) {
        connection_.check(PQenterPipelineMode(connection_.get()));
        for (const postgres::Parameters& parameters : runs) statements_.send(statement, parameters);
        connection_.check(PQpipelineSync(connection_.get()));
        for (Result& result : connection_.finish_pipeline(runs.size())) {
            changed.push_back(rows_changed(statements_.checked(std::move(result)).get()));
        }
    }

    postgres::Connection connection_;
    Access access_;
    Milliseconds limit_;
    SchemaChanges schema_changes_;
    std::uint64_t schema_changes_seen_ = *schema_changes_;
    const std::int64_t writer_ = random_id();
    postgres::Statements statements_{connection_, limit_, writer_};
    postgres::Session session_{connection_, statements_, access_, limit_, writer_};
    postgres::StoredValues values_{*this};
    /// The generation of `statements_` for which the cache in `values_` is valid.
    std::uint64_t generation_ = 0;
    /// Whether a game's statement may have changed the schema since the last transaction began.
    bool has_changed_schema_ = false;
    /// The advisory lock that the next transaction waits for.
    std::optional<std::int64_t> turn_;
    bool is_autocommit_ = false;
    bool is_read_only_ = false;
    bool is_serializable_ = false;
    bool has_pruned_commits_ = false;
    std::int64_t serial_ = 0;
};

}  // namespace

std::unique_ptr<Engine> open_postgres(const std::string& url, Access access, Milliseconds limit,
                                      SchemaChanges schema_changes) {
    return std::make_unique<PostgresEngine>(url, access, limit, std::move(schema_changes));
}

}  // namespace skyloom::db
