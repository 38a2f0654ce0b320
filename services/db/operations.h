#pragma once

#include "framework/core/packed.h"
#include "services/db/engine.h"

namespace skyloom::db {

/// One request, as its operation sees it.
struct Call {
    Engine& engine;
    PackReader arguments;
    PackWriter& results;
    /// In milliseconds since 1970.
    std::int64_t now;
    /// The players who have mail once this is committed.
    std::vector<std::int64_t>& recipients;
};

/// Requests keep their order within a queue. The game's own never stand in front of logins and saves.
enum class Queue { players, game };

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

/// Throws if there is none of that name.
const Operation& find_operation(std::string_view name);

/// Makes each column a result.
RowReader as_results(Call& call);
/// Writes a table by column name.
void pack_row(const Row& row, PackWriter& writer);

}  // namespace skyloom::db
