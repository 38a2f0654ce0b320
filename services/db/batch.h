#pragma once

#include <span>
#include <string>

#include "services/db/operations.h"

namespace skyloom::db {

/// One operation that waits for the database.
struct Task {
    const Operation* operation;
    std::string_view arguments;
    /// Packed: true and the results, or false and the reason.
    std::string answer;

    void fail(std::string_view reason);
};

/// Runs the tasks in order, under one commit, and gives each its answer. One that fails takes no other with it.
/// If it throws, the engine is of no more use, and a task without an answer has failed.
void run_batch(Engine& engine, std::span<Task> tasks, std::int64_t now);

}  // namespace skyloom::db
