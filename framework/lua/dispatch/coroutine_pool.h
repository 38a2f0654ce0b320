#pragma once

#include <algorithm>
#include <cstddef>

#include "framework/lua/dispatch/task.h"

namespace skyloom::lua {

/// Makes a service's tasks, keeps them from the collector, and reuses them. That service's turns only.
class CoroutinePool {
public:
    /// This many are kept even if they go unused.
    static constexpr std::size_t reserve = 16;

    explicit CoroutinePool(Task& foreign_task) : foreign_task_(foreign_task) {}

    /// A task with an empty stack. Throws `Raised`, with the error on `L`, when out of memory.
    Task& take(lua_State* L) {
        if (spare_ == nullptr) return make(L);
        fewest_spare_ = std::min(fewest_spare_, --spare_count_);
        return *std::exchange(spare_, spare_->next_in_queue);
    }

    /// Only for a task whose function has returned, or never started. One that failed or was killed stays dead.
    void put_back(Task& task) {
        lua_settop(task.thread, 0);
        task.state = Task::State::pooled;
        task.request = {};
        task.next_in_queue = std::exchange(spare_, &task);
        ++spare_count_;
    }

    /// Leaves the task and its thread to the collector.
    void discard(lua_State* L, Task& task);

    bool has_surplus() const { return spare_count_ > reserve; }

    /// Discards the tasks that nothing has needed since the last call, and says how many.
    std::size_t trim(lua_State* L);

private:
    Task& make(lua_State* L);

    Task& foreign_task_;
    Task* spare_ = nullptr;
    std::size_t spare_count_ = 0;
    std::size_t fewest_spare_ = 0;
};

}  // namespace skyloom::lua
