// An operation is a named request that the db service runs on a database thread. To add one:
//
// 1. Write `void count_guilds(Call& call)` in accounts.cpp, players.cpp, game.cpp (for `skyloom.db`) or reports.cpp. It
//    reads `call.arguments` in order, runs SQL that suits both engines on `call.engine`, and appends to `call.results`.
// 2. List it at the end of that file as an `Operation`, which is described below. A slow read takes `Queue::reports`.
// 3. Call it from Lua through ../storage.lua: `local ok, count = storage.try "count_guilds"`.
//
// A single read-only statement needs no new operation: `storage.try("report", sql, ...)` runs it.
#pragma once

#include <algorithm>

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
/// only read, and delay neither.
enum class Queue { players, game, reports };

/// An operation is atomic: if it throws, it has no effect. It may be run again after a rollback. Outside `Queue::game`
/// it can also take effect after its caller has timed out, so it must be safe to send again.
struct Operation {
    std::string_view name;
    bool writes;
    void (*run)(Call& call);
    Queue queue = Queue::players;
    /// If set, it runs all of a batch's calls of this operation together, before the others.
    void (*run_all)(std::span<Call> calls) = nullptr;
};

extern const std::initializer_list<Operation> account_operations, game_operations, player_operations, report_operations;

/// Throws if there is none of that name.
const Operation& find_operation(std::string_view name);

bool has_player(Engine& engine, std::int64_t player);

/// Returns a reader that appends each column to the call's results.
RowReader as_results(Call& call);
/// Writes the row as a table whose keys are the column names.
void pack_row(const Row& row, PackWriter& writer);

}  // namespace skyloom::db
