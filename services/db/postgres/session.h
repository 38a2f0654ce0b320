#pragma once

#include <optional>

#include "services/db/postgres/statements.h"

namespace skyloom::db::postgres {

/// Maintains the server session's settings, and the lock that keeps servers and `db copy` apart.
/// A connection pooler may give each transaction a different session, and does not say whether it will. So through a
/// pooler, each transaction sets up all that it needs. One thread at a time.
class Session {
public:
    /// `limit` must outlive the session. `id` is unique to this client.
    Session(Connection& connection, Statements& statements, Access access, const Milliseconds& limit, std::int64_t id)
        : connection_(connection), statements_(statements), access_(access), limit_(limit), id_(id) {}

    void connect();
    /// Reconnects if necessary. `mode` follows `ISOLATION LEVEL`. `turn` is an advisory lock for the transaction
    /// to hold from before its snapshot.
    void begin(std::string_view mode, bool is_impatient, std::optional<std::int64_t> turn);
    /// Whether a statement outside a transaction would run with our settings.
    bool is_set_up() const {
        return connection_.is_open() && !is_pooled_ && applied_ == std::pair(limit_, lock_limit());
    }
    /// One statement that restores our settings after `RESET ALL`.
    const std::string& settings() const { return settings_; }

private:
    Milliseconds lock_limit() const;
    void apply_limit();
    std::string begin_sql(std::string_view mode, std::optional<std::int64_t> turn) const;
    void begin_pooled(std::string_view sql);
    void cancel_begin(std::optional<std::int64_t> turn);
    void check_lock(std::string_view outcome) const;

    Connection& connection_;
    Statements& statements_;
    Access access_;
    const Milliseconds& limit_;
    std::int64_t id_;
    bool is_pooled_ = false;
    bool is_impatient_ = false;
    /// The limits of a statement and of a wait for a lock.
    std::optional<std::pair<Milliseconds, Milliseconds>> applied_;
    std::string settings_;
};

}  // namespace skyloom::db::postgres
