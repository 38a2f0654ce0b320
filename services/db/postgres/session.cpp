#include "services/db/postgres/session.h"

namespace skyloom::db::postgres {

namespace {

constexpr std::string_view lock_shared = "pg_try_advisory_lock_shared(hashtext('skyloom_in_use'))";
constexpr std::string_view lock_alone = "pg_try_advisory_lock(hashtext('skyloom_in_use'))";
/// A session's own locks do not block it, and a pooled session may still hold the lock for a server.
constexpr std::string_view lock_alone_in_pool =
    "NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = hashtext('skyloom_in_use')::oid "
    "AND pid = pg_backend_pid()) AND pg_try_advisory_xact_lock(hashtext('skyloom_in_use'))";

/// It also ends a deadlock, which the server looks for only after a second.
constexpr Milliseconds impatient_lock_limit{50};

/// Returns the SELECT items that apply our settings.
std::string setting_calls(Milliseconds limit, Milliseconds lock_limit, Indexing indexing, bool for_transaction) {
    // `synchronous_commit` is set even if it is on, or it would follow a reload of the server's configuration.
    std::string calls =
        fmt::format("set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), {})",
                    for_transaction);
    const auto set = [&](std::string_view name, const auto& value) {
        calls += fmt::format(", set_config('{}', '{}', {})", name, value, for_transaction);
    };
    set("standard_conforming_strings", "on");
    set("extra_float_digits", 3);
    set("statement_timeout", limit.count());
    set("lock_timeout", lock_limit.count());
    // These free the rows of a node that has been cut off.
    set("idle_in_transaction_session_timeout", limit.count() * 2);
    set("tcp_keepalives_idle", 30);
    set("tcp_keepalives_interval", 5);
    if (indexing != Indexing::free) {
        set("enable_seqscan", "off");
        // A scan that cannot be avoided now looks costly enough to compile.
        set("jit", "off");
    }
    if (indexing == Indexing::always) {
        set("enable_hashjoin", "off");
        set("enable_mergejoin", "off");
        set("enable_bitmapscan", "off");
        set("plan_cache_mode", "force_generic_plan");
    }
    return calls;
}

}  // namespace

void Session::connect() {
    connection_.connect(limit_ == unlimited ? std::chrono::seconds(10) : limit_);
    connection_.set_timeout(limit_ * 2);
    applied_.reset();
    try {
        // A letter's name that the server cannot convert would fail every save of its sender.
        const char* reported = PQparameterStatus(connection_.get(), "server_encoding");
        if (const std::string_view encoding = reported != nullptr ? reported : "";
            encoding != "UTF8" && encoding != "SQL_ASCII") {
            throw Error("its encoding is {} (make it with `createdb --encoding=UTF8 --template=template0`)", encoding);
        }
        is_pooled_ = connection_.is_pooled();
        statements_.reset(!is_pooled_);
        apply_limit();
        if (is_pooled_) {
            begin_pooled(begin_sql("READ COMMITTED", std::nullopt));
            statements_.command("COMMIT");
        } else if (access_.writes || access_.alone) {
            check_lock(
                first_value(statements_.command(fmt::format("SELECT {}", access_.alone ? lock_alone : lock_shared))));
        }
    } catch (const Error&) {
        cancel_begin(std::nullopt);
        connection_.close();
        throw;
    }
}

void Session::begin(std::string_view mode, bool is_impatient, std::optional<std::int64_t> turn) {
    is_impatient_ = is_impatient;
    // A connection that was lost while idle is detected here, and retried once.
    for (bool fresh = false;;) {
        if (!connection_.is_open()) connect(), fresh = true;
        try {
            apply_limit();
            if (is_pooled_) return begin_pooled(begin_sql(mode, turn));
            statements_.command(begin_sql(mode, turn));
            return;
        } catch (const Error&) {
            cancel_begin(turn);
            if (fresh || connection_.is_open()) throw;
        }
    }
}

// A transaction's first query takes its snapshot, even one that then waits for a lock. So the session takes the lock
// beforehand, and hands it over. It is all one message, within which a pooler cannot change the session.
std::string Session::begin_sql(std::string_view mode, std::optional<std::int64_t> turn) const {
    if (!turn) return fmt::format("BEGIN ISOLATION LEVEL {}", mode);
    return fmt::format(
        "BEGIN; SET LOCAL lock_timeout = {0}; SELECT pg_advisory_lock({1}); COMMIT; BEGIN ISOLATION LEVEL {2}; "
        "SELECT pg_advisory_xact_lock({1}), pg_advisory_unlock({1})",
        lock_limit().count(), *turn, mode);
}

// A pooler ends a session whose client leaves within a transaction, and any server's lock with it.
// A wait for a lock can time out just as it gets the lock.
void Session::cancel_begin(std::optional<std::int64_t> turn) {
    if (!connection_.is_open()) return;
    try {
        statements_.command(turn ? fmt::format("ROLLBACK; SELECT pg_advisory_unlock({})", *turn) : "ROLLBACK");
    } catch (const Error&) {
        connection_.close();
    }
}

Milliseconds Session::lock_limit() const { return is_impatient_ ? impatient_lock_limit : limit_ / 2; }

/// The server's timeouts expire first. The connection's own is for a server that is frozen or cut off.
void Session::apply_limit() {
    if (applied_ == std::pair(limit_, lock_limit())) return;
    connection_.set_timeout(limit_ * 2);
    settings_ = "SELECT " + setting_calls(limit_, lock_limit(), access_.indexing, is_pooled_);
    if (is_pooled_) {
        settings_ += fmt::format(", set_config('skyloom.client', '{}', false)", id_);
    } else {
        statements_.command(settings_);
    }
    applied_ = {limit_, lock_limit()};
}

// A server's lock stays with each session that it has used, so an idle server is still seen.
void Session::begin_pooled(std::string_view sql) {
    const std::string_view lock = access_.alone ? lock_alone_in_pool : access_.writes ? lock_shared : "true";
    const Result state =
        statements_.command(fmt::format("{}; SELECT {}, current_setting('skyloom.client', true), {}", sql, lock,
                                        setting_calls(limit_, lock_limit(), access_.indexing, true)));
    check_lock(first_value(state));
    if (access_.alone || !access_.writes || PQgetvalue(state.get(), 0, 1) == std::to_string(id_)) return;
    // Another client has used the session, and a game must not see what it left there.
    check_lock(first_value(statements_.command(fmt::format(
        "CLOSE ALL; DISCARD TEMP; SELECT pg_advisory_unlock_all(), set_config('skyloom.client', '{}', false); "
        "SELECT {}",
        id_, lock))));
}

void Session::check_lock(std::string_view outcome) const {
    if (outcome == "t") return;
    if (!access_.alone) throw Error("`skyloom db copy` is using it");
    throw Error("another server is using it (if all have stopped, restart the pooler that keeps their connections)");
}

}  // namespace skyloom::db::postgres
