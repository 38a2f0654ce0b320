#pragma once

#include "services/db/operations/operations.h"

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
    /// Empty unless it has failed.
    std::string_view reason() const;
};

/// Runs the task in the open transaction, and throws if it fails.
void run_task(Engine& engine, Task& task, Timestamp now);

/// Runs the task in the open transaction. A failure becomes its answer, and undoes only this task, unless the engine
/// has lost the whole transaction. Returns true if the failure was a `Conflict`.
bool run_in_savepoint(Engine& engine, Task& task, Timestamp now);

/// Runs tasks in order under one commit. A task that fails does not fail the others. At least one gets an answer.
/// Tasks without one have had no effect. They are put off so that slow statements do not block other queues, or to
/// avoid a deadlock caused only by the shared commit.
/// Throws only `InDoubt`. The answers are then valid if the commit turns out to have taken effect.
void run_batch(Engine& engine, std::span<Task* const> tasks, Timestamp now);

}  // namespace skyloom::db
