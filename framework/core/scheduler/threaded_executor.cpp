#include "framework/core/scheduler/threaded_executor.h"

#include <pthread.h>

#include <algorithm>

#include "framework/core/actor/names.h"
#include "framework/core/actor/node.h"
#include "framework/core/scheduler/job_threads.h"
#include "framework/core/scheduler/scheduler.h"
#include "framework/core/scheduler/wake_batch.h"
#include "framework/core/scheduler/watchdog.h"

namespace skyloom {

ThreadedExecutor::ThreadedExecutor() = default;

ThreadedExecutor::~ThreadedExecutor() { stop(); }

std::unique_ptr<JobQueue> ThreadedExecutor::make_job_queue(std::string name, int threads) {
    return std::make_unique<JobThreads>(name, threads);
}

bool ThreadedExecutor::run_until(const std::function<bool()>& done, Nanoseconds limit) {
    const auto end = std::chrono::steady_clock::now() + limit;
    while (!done()) {
        if (std::chrono::steady_clock::now() >= end) return false;
        std::this_thread::sleep_for(Milliseconds(1));
    }
    return true;
}

void ThreadedExecutor::probe(Address service) { scheduler_->probe(service); }

bool ThreadedExecutor::is_stalled() const { return scheduler_->is_stalled(); }

void ThreadedExecutor::start(Node& node) {
    scheduler_ = std::make_unique<Scheduler>(node.settings());
    timekeeper_ = std::thread([this, &node, watchdog = Watchdog(node)]() mutable { keep_time(node, watchdog); });
}

// The scheduler is not destroyed: a socket or job thread may still be returning from `schedule`.
void ThreadedExecutor::stop() {
    if (!timekeeper_.joinable()) return;
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_one();
    timekeeper_.join();
    scheduler_->stop();
}

void ThreadedExecutor::schedule(ServiceSlot& slot) {
    if (scheduler_->schedule_here(slot) || WakeBatch::collect(*this, slot)) return;
    ReadyQueue one;
    one.push(slot);
    scheduler_->schedule_from_outside(one);
}

void ThreadedExecutor::schedule(ReadyQueue& slots) { scheduler_->schedule_from_outside(slots); }

void ThreadedExecutor::alarms_changed() {
    {
        const std::lock_guard lock(mutex_);
        has_changed_ = true;
    }
    changed_.notify_one();
}

void ThreadedExecutor::keep_time(Node& node, Watchdog& watchdog) {
    pthread_setname_np(pthread_self(), "timekeeper");
    const auto now = [&] { return std::chrono::floor<Milliseconds>(node.clock().now()); };
    constexpr std::chrono::seconds upkeep_interval(1);
    Milliseconds next_check = now() + watchdog.interval();
    Milliseconds next_upkeep = now() + upkeep_interval;
    while (true) {
        node.alarms().ring();
        if (now() >= next_check) {
            watchdog.check(scheduler_->running());
            scheduler_->use_standbys(node.is_shutting_down());
            next_check = now() + watchdog.interval();
        }
        if (now() >= next_upkeep) {
            node.names().report_overdue();
            if (node.take_freed_memory()) scheduler_->release_memory();
            next_upkeep = now() + upkeep_interval;
        }
        const Nanoseconds pause = std::min({node.alarms().earliest(), next_check, next_upkeep}) - node.clock().now();
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, pause, [this] { return has_changed_ || stopping_; });
        if (stopping_) return;
        has_changed_ = false;
    }
}

}  // namespace skyloom
