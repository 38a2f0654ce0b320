#include "services/db/batch.h"

#include <algorithm>
#include <deque>

namespace skyloom::db {

namespace {

using Control = Engine::Control;
using Tasks = std::span<Task* const>;

/// The time after which a batch starts no further task.
class Slice {
public:
    bool is_over() const { return std::chrono::steady_clock::now() > end_; }

private:
    std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + Milliseconds(100);
};

bool writes(const Task* task) { return task->operation->writes; }

void run_one(Engine& engine, Task& task, Moment now) {
    PackWriter results;
    task.recipients.clear();
    Call call{engine, PackReader(task.arguments), results.boolean(true), now, task.recipients};
    task.operation->run(call);
    task.answer = results.bytes();
}

/// The tasks are all of one operation.
void run_together(Engine& engine, Tasks tasks, Moment now) {
    std::deque<PackWriter> results;
    std::vector<Call> calls;
    for (Task* task : tasks) {
        task->recipients.clear();
        calls.push_back(
            {engine, PackReader(task->arguments), results.emplace_back().boolean(true), now, task->recipients});
    }
    tasks.front()->operation->run_all(calls);
    for (std::size_t index = 0; index < tasks.size(); ++index) tasks[index]->answer = results[index].bytes();
}

/// Undoes the transaction, and takes back the answers that depended on it.
void give_up(Engine& engine, Tasks tasks, const Task* culprit = nullptr) {
    engine.control(Control::roll_back);
    for (Task* task : tasks) {
        if (task != culprit) task->answer.clear();
    }
}

/// If it cannot, the tasks are answered: reads can still work while writes cannot.
bool begin(Engine& engine, Tasks tasks, Moment now) {
    const bool writing = std::any_of(tasks.begin(), tasks.end(), writes);
    try {
        engine.control(writing ? Control::begin_writing : Control::begin_reading);
        return true;
    } catch (const std::exception& error) {
        std::vector<Task*> readers;
        for (Task* task : tasks) writing && !writes(task) ? readers.push_back(task) : task->fail(error.what());
        if (!readers.empty()) run_batch(engine, readers, now);
        return false;
    }
}

/// Without steps, each of which costs two round trips. False if that failed, and nothing is answered.
bool run_hopefully(Engine& engine, Tasks tasks, Moment now) {
    if (!begin(engine, tasks, now)) return true;
    const Slice slice;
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
            run_one(engine, *(running = task), now);
            if (slice.is_over()) break;
        }
        running = nullptr;
        engine.control(Control::commit);
        return true;
    } catch (const InDoubt&) {
        throw;
    } catch (const Conflict& error) {
        give_up(engine, tasks);
        if (running == nullptr) return false;
        const auto before = static_cast<std::size_t>(std::ranges::find(tasks, running) - tasks.begin());
        if (before == 0 && !group.empty()) return false;
        // The locks of the tasks before it may be the cause, so it is left to lead the next batch.
        before == 0 ? running->fail(error.what()) : run_batch(engine, tasks.first(before), now);
        return true;
    } catch (const std::exception& error) {
        // A slow failure is not worth having twice.
        const bool blamed = running != nullptr && slice.is_over();
        give_up(engine, tasks);
        if (blamed) running->fail(error.what());
        return blamed;
    }
}

void run_carefully(Engine& engine, Tasks tasks, Moment now) {
    if (!begin(engine, tasks, now)) return;
    const Slice slice;
    for (Task* task : tasks) {
        const bool conflicted = run_step(engine, *task, now);
        if (!engine.in_transaction()) return give_up(engine, tasks, task);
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
        give_up(engine, tasks);
        // The fault may be one task's, such as a deferred constraint.
        if (tasks.size() == 1) return tasks.front()->fail(error.what());
        run_carefully(engine, tasks.first(tasks.size() / 2), now);
    }
}

}  // namespace

void Task::fail(std::string_view reason) {
    answer = PackWriter().boolean(false).string(reason).bytes();
    recipients.clear();
}

bool run_step(Engine& engine, Task& task, Moment now) {
    bool conflicted = false;
    try {
        engine.control(Control::begin_step);
        run_one(engine, task, now);
        engine.control(Control::keep_step);
        return false;
    } catch (const Conflict& error) {
        task.fail(error.what());
        conflicted = true;
    } catch (const std::exception& error) {
        task.fail(error.what());
    }
    try {
        if (engine.in_transaction()) engine.control(Control::undo_step);
    } catch (const std::exception&) {
        engine.control(Control::roll_back);
    }
    return conflicted;
}

void run_batch(Engine& engine, std::span<Task* const> tasks, Moment now) {
    if (!run_hopefully(engine, tasks, now)) run_carefully(engine, tasks, now);
}

}  // namespace skyloom::db
