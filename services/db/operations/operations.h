// An operation is a named request that the db service runs on a database thread. To add one:
//
// 1. Write `void count_guilds(Call& call)` in the file of its subject, such as game.cpp for `skyloom.db`. It
//    reads `call.arguments` in order, runs SQL that suits both engines on `call.engine`, and appends to `call.results`.
// 2. List it at the end of that file as an `Operation`, which is described below. A slow read takes `Queue::reports`.
// 3. Call it from Lua through ../storage.lua: `local ok, count = storage.try "count_guilds"`.
//
// A single read-only statement needs no new operation: `storage.try("report", sql, ...)` runs it.
#pragma once

#include <algorithm>
#include <optional>

#include "framework/core/actor/packed.h"
#include "services/db/engine.h"

namespace skyloom::db {

/// Milliseconds since 1970: by the system's clock, and as if that clock had not been stepped since the start. What can
/// expire is stamped with `later` and checked against `earlier`, so a wrong step expires nothing early.
struct Timestamp {
    std::int64_t wall;
    std::int64_t unstepped;

    std::int64_t earlier() const { return std::min(wall, unstepped); }
    std::int64_t later() const { return std::max(wall, unstepped); }
};

/// One request, as its operation sees it.
struct Call {
    Engine& engine;
    PackReader arguments;
    PackWriter& results;
    Timestamp time;
    /// The players who have mail once this is committed.
    std::vector<std::int64_t>& recipients;
    std::int64_t now = time.wall;
};

/// Requests keep their order within a queue. A game's own requests never queue in front of logins and saves. Reports
/// only read, and delay neither. Background work gives way to the rest, has no deadline, and is dropped at shutdown or
/// if the same request is waiting already.
enum class Queue { players, game, reports, background };
constexpr std::size_t queue_count = 4;

/// An operation is atomic: if it throws, it has no effect. It may be run again after a rollback. Outside `Queue::game`
/// it can also take effect after its caller has timed out, so it must be safe to send again.
struct Operation {
    std::string_view name;
    bool writes;
    void (*run)(Call& call);
    Queue queue = Queue::players;
    /// If set, it runs all of a batch's calls of this operation together, before the others.
    void (*run_all)(std::span<Call> calls) = nullptr;
    /// If set, it says whether a call with those arguments writes in one statement that is safe to repeat.
    bool (*needs_no_transaction)(std::string_view arguments) = nullptr;
    /// Its caller deals with a failure, which is therefore not logged, and not counted as a lost write.
    bool is_retried = false;
};

extern const std::initializer_list<Operation> account_operations, game_operations, player_operations, report_operations,
    save_operations;

/// What `get` is in a unit: it also locks the key, present or not, until the transaction ends.
extern const Operation locking_get;

/// Throws if there is none of that name.
const Operation& find_operation(std::string_view name);

bool has_player(Engine& engine, std::int64_t player);

void store_value(Engine& engine, std::string_view key, std::string_view value);
void delete_value(Engine& engine, std::string_view key);

/// Runs `save_player`, and returns whether this very call has stored the save.
bool apply_save(Call& call);

struct Letter {
    std::int64_t sender;
    /// Empty for the leaderboard service, whose letters are stored with the recipient 0.
    std::optional<std::int64_t> recipient;
    std::string_view name;
    std::string_view body;
    /// 0 for now.
    std::int64_t due_at;
};

/// A letter to an unknown player goes back to its sender at once, who is added to `recipients`.
void post_letters(Engine& engine, std::span<const Letter> letters, std::int64_t now,
                  std::vector<std::int64_t>& recipients);

/// Calls `read_one` until it has taken a whole list off `arguments`, `width` values at a time.
void read_list(PackReader& arguments, std::int64_t width, const std::function<void()>& read_one);
/// Appends the bytes, or nil.
void append_optional(PackWriter& results, const std::optional<std::string>& bytes);

/// Returns a reader that appends each column to the call's results.
RowReader as_results(Call& call);
/// Writes the row as a table whose keys are the column names.
void pack_row(const Row& row, PackWriter& writer);

}  // namespace skyloom::db
