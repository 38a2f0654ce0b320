#pragma once

#include <algorithm>

#include "framework/core/actor/packed.h"
#include "services/db/engine.h"

namespace skyloom::db {

/// The time by the system's clock, and as if that had not been stepped since the start. In milliseconds since 1970.
/// What expires is stamped with the later one and judged by the earlier one, so a wrong step ends nothing early.
struct Moment {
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
    Moment time;
    /// The players who have mail once this is committed.
    std::vector<std::int64_t>& recipients;
    std::int64_t now = time.wall;
};

/// Requests keep their order within a queue. The game's own never stand in front of logins and saves, and reports,
/// which only read, stand in front of nothing.
enum class Queue { players, game, reports };

/// Something that the db service can be asked for. It takes effect whole or, if it throws, not at all, and it may be
/// run again after a rollback.
struct Operation {
    std::string_view name;
    bool writes;
    void (*run)(Call& call);
    Queue queue = Queue::players;
    /// If set, a batch's calls of this operation run through it, ahead of the rest.
    void (*run_all)(std::span<Call> calls) = nullptr;
};

std::span<const Operation> account_operations();
std::span<const Operation> game_operations();
std::span<const Operation> player_operations();
std::span<const Operation> report_operations();

/// Throws if there is none of that name.
const Operation& find_operation(std::string_view name);

/// Makes each column a result.
RowReader as_results(Call& call);
/// Writes a table by column name.
void pack_row(const Row& row, PackWriter& writer);

}  // namespace skyloom::db
