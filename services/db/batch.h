#pragma once

#include <span>
#include <string>

#include "services/db/operations.h"

namespace skyloom::db {

/// One operation that waits for the database.
struct Task {
    const Operation* operation = nullptr;
    std::string_view arguments;
    /// Packed: true and the results, or false and the reason. Empty until it has run.
    std::string answer;
    std::vector<std::int64_t> recipients;

    void fail(std::string_view reason);
    bool has_failed() const { return PackReader(answer).next().integer == 0; }
};

/// Runs the task in the transaction that is open. A failure is its answer, and undoes only what it did, unless the
/// engine has lost the whole transaction. True if the failure was a `Conflict`.
bool run_step(Engine& engine, Task& task, Moment now);

/// Runs tasks in order under one commit; one that fails takes no other with it. At least one gets its answer. Those
/// that get none have had no effect. They have been left so that slow statements do not keep other queues waiting, or
/// so that none fails in a deadlock that only the sharing of a commit has brought about.
/// It throws only `InDoubt`, and the answers then hold if the commit turns out to have taken effect.
void run_batch(Engine& engine, std::span<Task* const> tasks, Moment now);

}  // namespace skyloom::db
