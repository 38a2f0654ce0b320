#include "framework/core/scheduler/threaded_executor.h"

#include "framework/core/actor/node.h"
#include "framework/core/scheduler/job_threads.h"
#include "framework/core/scheduler/scheduler.h"
#include "framework/core/scheduler/timekeeper.h"
#include "framework/core/scheduler/wake_batch.h"

namespace skyloom {

ThreadedExecutor::ThreadedExecutor() = default;

ThreadedExecutor::~ThreadedExecutor() = default;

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
    timekeeper_ = std::make_unique<Timekeeper>(node, *scheduler_);
}

// The scheduler itself stays: a socket or job thread may still be on its way out of `schedule`.
void ThreadedExecutor::stop() {
    timekeeper_.reset();
    scheduler_->stop();
}

void ThreadedExecutor::schedule(ServiceSlot& slot) {
    if (scheduler_->schedule_here(slot) || WakeBatch::collect(*this, slot)) return;
    ReadyQueue one;
    one.push(slot);
    scheduler_->schedule_from_outside(one);
}

void ThreadedExecutor::schedule(ReadyQueue& slots) { scheduler_->schedule_from_outside(slots); }

void ThreadedExecutor::alarms_changed() { timekeeper_->alarms_changed(); }

}  // namespace skyloom
