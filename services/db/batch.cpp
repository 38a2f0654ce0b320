#include "services/db/batch.h"

#include <algorithm>

namespace skyloom::db {

namespace {

using Control = Engine::Control;

bool writes(const Task& task) { return task.operation->writes; }

/// Throws only if the whole transaction is lost.
void run_step(Engine& engine, Task& task, std::int64_t now) {
    if (writes(task)) engine.control(Control::begin_step);
    try {
        PackWriter results;
        Call call{engine, PackReader(task.arguments), results.boolean(true), now};
        task.operation->run(call);
        task.answer = results.bytes();
    } catch (const std::exception& error) {
        if (!engine.in_transaction()) throw;
        task.fail(error.what());
        if (writes(task)) engine.control(Control::undo_step);
        return;
    }
    if (writes(task)) engine.control(Control::keep_step);
}

}  // namespace

void Task::fail(std::string_view reason) { answer = PackWriter().boolean(false).string(reason).bytes(); }

void run_batch(Engine& engine, std::span<Task> tasks, std::int64_t now) {
    bool begun = false;
    try {
        engine.control(std::any_of(tasks.begin(), tasks.end(), writes) ? Control::begin_writing
                                                                       : Control::begin_reading);
        begun = true;
        for (Task& task : tasks) run_step(engine, task, now);
        engine.control(Control::commit);
    } catch (const std::exception& error) {
        for (Task& task : tasks) task.answer.clear();
        if (engine.in_transaction()) engine.control(Control::roll_back);
        // Nothing was stored. The fault may be one task's, so each is tried alone; but if the database could not be
        // locked, the writers would only wait for it one after the other.
        for (Task& task : tasks) {
            if (tasks.size() == 1 || (!begun && writes(task))) {
                task.fail(error.what());
            } else {
                run_batch(engine, {&task, 1}, now);
            }
        }
    }
}

}  // namespace skyloom::db
