#pragma once

#include "services/db/sqlite/game_statement.h"
#include "services/db/sqlite/seal.h"

namespace skyloom::db::sqlite {

/// Runs a game's SQL on one connection, and notices what outdates the statements that it keeps. One thread.
class GameStatements {
public:
    /// `rewrite_values` applies `updates_to_one_form`.
    GameStatements(Engine& engine, GameStatement::Compile compile, std::function<void()> rewrite_values)
        : engine_(engine), compile_(std::move(compile)), rewrite_values_(std::move(rewrite_values)), tables_(engine) {}

    std::int64_t run(std::string_view sql, std::span<const Cell> parameters, const RowReader& read);

    /// Spares the first look at the whole file, if that is as a server has left it.
    void trust(const Seal& seal);
    bool has_yet_to_look() const { return data_version_ < 0; }
    /// No other program has written since the last look, which went well.
    bool has_no_strays() noexcept;

    /// Catches up with what other programs have written, or at first with the whole file.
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
