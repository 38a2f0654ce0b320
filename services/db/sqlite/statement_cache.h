#pragma once

#include "services/db/sqlite/game_statement.h"

namespace skyloom::db::sqlite {

/// Runs a game's SQL on one connection, and caches the statements until the schema changes. It also repairs strays:
/// blobs from other programs that are not in canonical form (values.h). One thread.
class StatementCache {
public:
    /// `rewrite_values` applies `canonicalizing_updates`.
    StatementCache(Engine& engine, GameStatement::Compile compile, std::function<void()> rewrite_values)
        : engine_(engine), compile_(std::move(compile)), rewrite_values_(std::move(rewrite_values)), tables_(engine) {}

    std::int64_t run(std::string_view sql, std::span<const Cell> parameters, const RowReader& read);

    /// Call it if the file is unchanged since a server closed it, with a `data_version` read before that check.
    void skip_first_scan(std::int64_t data_version) { data_version_ = data_version; }
    bool needs_first_scan() const { return data_version_ < 0; }
    /// Whether the last scan succeeded, and no other program has written since.
    bool has_no_strays() noexcept;

    /// Scans for strays, the first time and whenever another program has written.
    void before_transaction(bool writes);
    void after_undo();

private:
    void forget();

    Engine& engine_;
    GameStatement::Compile compile_;
    std::function<void()> rewrite_values_;
    Tables tables_;
    std::map<std::string, GameStatement, std::less<>> statements_;
    /// Since the last transaction began.
    bool has_changed_schema_ = false;
    std::int64_t data_version_ = -1;
    bool may_have_strays_ = false;
    std::chrono::steady_clock::time_point next_rewrite_;
    /// Why the last rewrite failed.
    std::string failure_;
};

}  // namespace skyloom::db::sqlite
