#include "framework/core/scheduler/timekeeper.h"

#include <pthread.h>

#include <algorithm>

#include "framework/core/actor/names.h"
#include "framework/core/actor/node.h"
#include "framework/core/scheduler/scheduler.h"
#include "framework/core/scheduler/watchdog.h"

namespace skyloom {

Timekeeper::Timekeeper(Node& node, Scheduler& scheduler)
    : thread_([this, &node, &scheduler, watchdog = Watchdog(node)]() mutable { run(node, scheduler, watchdog); }) {}

Timekeeper::~Timekeeper() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

void Timekeeper::alarms_changed() {
    {
        const std::lock_guard lock(mutex_);
        has_changed_ = true;
    }
    changed_.notify_one();
}

void Timekeeper::run(Node& node, Scheduler& scheduler, Watchdog& watchdog) {
    pthread_setname_np(pthread_self(), "timekeeper");
    const auto now = [&] { return std::chrono::floor<Milliseconds>(node.clock().now()); };
    constexpr std::chrono::seconds between_chores(1);
    Milliseconds next_look = now() + watchdog.interval();
    Milliseconds next_chores = now() + between_chores;
    while (true) {
        node.alarms().ring();
        if (now() >= next_look) {
            watchdog.look(scheduler.running());
            scheduler.relieve(node.is_shutting_down());
            next_look = now() + watchdog.interval();
        }
        if (now() >= next_chores) {
            node.names().report_overdue();
            if (node.take_freed_memory()) scheduler.release_memory();
            next_chores = now() + between_chores;
        }
        const Nanoseconds pause = std::min({node.alarms().earliest(), next_look, next_chores}) - node.clock().now();
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, pause, [this] { return has_changed_ || stopping_; });
        if (stopping_) return;
        has_changed_ = false;
    }
}

}  // namespace skyloom
