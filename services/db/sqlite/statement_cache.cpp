#include "services/db/sqlite/statement_cache.h"

#include <utility>

namespace skyloom::db::sqlite {

namespace {

constexpr std::size_t max_kept_statements = 256;
/// After a slower rewrite, the next one waits for `rest_factor` times as long.
constexpr Milliseconds quick_rewrite{100};
constexpr int rest_factor = 50;

}  // namespace

std::int64_t StatementCache::run(std::string_view sql, std::span<const Cell> parameters, const RowReader& read) {
    auto found = statements_.find(sql);
    if (found == statements_.end()) {
        if (statements_.size() == max_kept_statements) forget();
        GameStatement statement(engine_, tables_, sql, compile_);
        if (statement.may_change_schema()) {
            forget();
            has_changed_schema_ = true;
            return statement.run(engine_, parameters, read);
        }
        found = statements_.emplace(sql, std::move(statement)).first;
    }
    if (found->second.uses_bytes() && !failure_.empty()) {
        throw Error("cannot bring the blobs that another program wrote into the form of keys: {}", failure_);
    }
    return found->second.run(engine_, parameters, read);
}

bool StatementCache::has_no_strays() noexcept {
    try {
        return !may_have_strays_ && engine_.integer("PRAGMA data_version") == data_version_;
    } catch (const std::exception&) {
        return false;
    }
}

void StatementCache::before_transaction(bool writes) {
    const std::int64_t version = engine_.integer("PRAGMA data_version");
    const bool others_wrote = std::exchange(data_version_, version) != version;
    if (std::exchange(has_changed_schema_, false) || others_wrote) forget();
    may_have_strays_ = writes && (may_have_strays_ || others_wrote);
    const auto began = std::chrono::steady_clock::now();
    if (!may_have_strays_ || began < next_rewrite_) return;
    // A fault in one of the game's tables must not stop logins and saves.
    try {
        rewrite_values_();
        may_have_strays_ = false;
        failure_.clear();
    } catch (const Error& error) {
        failure_ = error.what();
    }
    const auto took = std::chrono::steady_clock::now() - began;
    if (took > quick_rewrite) next_rewrite_ = began + took * (failure_.empty() ? rest_factor : 2);
}

void StatementCache::after_undo() {
    if (has_changed_schema_) forget();
}

void StatementCache::forget() {
    statements_.clear();
    tables_.forget();
}

}  // namespace skyloom::db::sqlite
