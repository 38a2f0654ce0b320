#pragma once

#include <optional>

#include "services/db/postgres/statements.h"

namespace skyloom::db::postgres {

/// What we need of the server's session: its settings, and the lock that keeps servers and `db copy` apart.
///
/// A pooler may give each transaction another session, and does not tell whether it will. So behind one, each
/// transaction brings all that it needs. One thread at a time.
class Session {
public:
    /// `limit` outlives it. `id` is this client's alone.
    Session(Link& link, Statements& statements, Access access, const Milliseconds& limit, std::int64_t id)
        : link_(link), statements_(statements), access_(access), limit_(limit), id_(id) {}

    void connect();
    /// Connects anew if it has to. `mode` follows `ISOLATION LEVEL`.
    void begin(std::string_view mode);
    /// One statement that puts our settings back after `RESET ALL`.
    const std::string& settings() const { return settings_; }

private:
    void apply_limit();
    void begin_pooled(std::string_view mode);
    void check_lock(std::string_view outcome) const;

    Link& link_;
    Statements& statements_;
    Access access_;
    const Milliseconds& limit_;
    std::int64_t id_;
    bool is_pooled_ = false;
    std::optional<Milliseconds> applied_limit_;
    std::string settings_;
};

}  // namespace skyloom::db::postgres
