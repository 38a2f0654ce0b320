#include "services/db/batch.h"

#include <algorithm>
#include <deque>

namespace skyloom::db {

namespace {

using Tasks = std::span<Task* const>;

/// The time after which a batch starts no further task.
class TimeSlice {
public:
    bool is_over() const { return std::chrono::steady_clock::now() > end_; }

private:
    std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + Milliseconds(100);
};

bool writes(const Task* task) { return task->operation->writes; }

bool needs_no_transaction(const Task* task) {
    return task->operation->needs_no_transaction != nullptr && task->operation->needs_no_transaction(task->arguments);
}

/// The tasks are all of one operation.
void run_together(Engine& engine, Tasks tasks, Timestamp now) {
    std::deque<PackWriter> results;
    std::vector<Call> calls;
    calls.reserve(tasks.size());
    for (Task* task : tasks) {
        task->recipients.clear();
        calls.push_back(
            {engine, PackReader(task->arguments), results.emplace_back().boolean(true), now, task->recipients});
    }
    tasks.front()->operation->run_all(calls);
    for (std::size_t index = 0; index < tasks.size(); ++index) tasks[index]->answer = results[index].bytes();
}

/// Also clears the answers that depended on the transaction.
void roll_back_batch(Engine& engine, Tasks tasks, const Task* culprit = nullptr) {
    engine.control(Control::roll_back);
    for (Task* task : tasks) {
        if (task != culprit) task->answer.clear();
    }
}

/// On failure it answers the tasks and returns false. Reads are retried alone, since they may work while writes fail.
bool begin(Engine& engine, Tasks tasks, Timestamp now, Control to_write = Control::begin_writing) {
    const bool writing = std::any_of(tasks.begin(), tasks.end(), writes);
    try {
        engine.control(writing ? to_write : Control::begin_reading);
        return true;
    } catch (const std::exception& error) {
        std::vector<Task*> readers;
        for (Task* task : tasks) writing && !writes(task) ? readers.push_back(task) : task->fail(error.what());
        if (!readers.empty()) run_batch(engine, readers, now);
        return false;
    }
}

/// The fast path: each savepoint would cost two round trips. Returns false if it failed and answered nothing.
bool run_without_savepoints(Engine& engine, Tasks tasks, Timestamp now) {
    const bool is_repeatable = std::ranges::all_of(tasks, needs_no_transaction);
    if (!begin(engine, tasks, now, is_repeatable ? Control::begin_repeatable : Control::begin_writing)) return true;
    const TimeSlice slice;
    Task* running = nullptr;
    std::vector<Task*> group;
    try {
        for (Task* task : tasks) {
            const Operation* operation = task->operation;
            if (operation->run_all != nullptr && (group.empty() || group[0]->operation == operation))
                group.push_back(task);
        }
        if (!group.empty()) run_together(engine, group, now);
        for (Task* task : tasks) {
            if (!task->answer.empty()) continue;
            run_task(engine, *(running = task), now);
            if (slice.is_over()) break;
        }
        running = nullptr;
        engine.control(Control::commit);
        return true;
    } catch (const InDoubt&) {
        throw;
    } catch (const Conflict& error) {
        roll_back_batch(engine, tasks);
        if (running == nullptr) return false;
        const auto before = static_cast<std::size_t>(std::ranges::find(tasks, running) - tasks.begin());
        if (before == 0 && !group.empty()) return false;
        // The locks of the tasks before it may be the cause, so it goes first in the next batch.
        before == 0 ? running->fail(error.what()) : run_batch(engine, tasks.first(before), now);
        return true;
    } catch (const std::exception& error) {
        // A task that was slow to fail is not run again.
        const bool blamed = running != nullptr && slice.is_over();
        roll_back_batch(engine, tasks);
        if (blamed) running->fail(error.what());
        return blamed;
    }
}

void run_with_savepoints(Engine& engine, Tasks tasks, Timestamp now) {
    if (!begin(engine, tasks, now)) return;
    const TimeSlice slice;
    for (Task* task : tasks) {
        const bool conflicted = run_in_savepoint(engine, *task, now);
        if (!engine.in_transaction()) return roll_back_batch(engine, tasks, task);
        if (conflicted && task != tasks.front()) {
            task->answer.clear();
            break;
        }
        if (slice.is_over()) break;
    }
    try {
        engine.control(Control::commit);
    } catch (const InDoubt&) {
        throw;
    } catch (const std::exception& error) {
        roll_back_batch(engine, tasks);
        // One task may be the cause, as with a deferred constraint, so the batch is halved.
        if (tasks.size() == 1) return tasks.front()->fail(error.what());
        run_with_savepoints(engine, tasks.first(tasks.size() / 2), now);
    }
}

}  // namespace

void Task::fail(std::string_view reason) {
    answer = PackWriter().boolean(false).string(reason).bytes();
    recipients.clear();
}

std::string_view Task::reason() const {
    PackReader reader(answer);
    return reader.next().integer == 0 ? reader.string() : std::string_view();
}

void run_task(Engine& engine, Task& task, Timestamp now) {
    PackWriter results;
    task.recipients.clear();
    Call call{engine, PackReader(task.arguments), results.boolean(true), now, task.recipients};
    task.operation->run(call);
    task.answer = results.bytes();
}

bool run_in_savepoint(Engine& engine, Task& task, Timestamp now) {
    bool conflicted = false;
    try {
        engine.control(Control::savepoint);
        run_task(engine, task, now);
        engine.control(Control::release_savepoint);
        return false;
    } catch (const Conflict& error) {
        task.fail(error.what());
        conflicted = true;
    } catch (const std::exception& error) {
        task.fail(error.what());
    }
    try {
        if (engine.in_transaction()) engine.control(Control::undo_savepoint);
    } catch (const std::exception&) {
        engine.control(Control::roll_back);
    }
    return conflicted;
}

void run_batch(Engine& engine, std::span<Task* const> tasks, Timestamp now) {
    if (!run_without_savepoints(engine, tasks, now)) run_with_savepoints(engine, tasks, now);
}

}  // namespace skyloom::db
