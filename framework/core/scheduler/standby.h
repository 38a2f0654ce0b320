#pragma once

#include <atomic>
#include <optional>

#include "framework/core/scheduler/job_threads.h"
#include "framework/core/scheduler/running_turn.h"

namespace skyloom {

class Scheduler;

/// A thread that runs services only while every worker is held by a long handler. Any thread.
class Standby {
public:
    enum class Runs { vital_services, all_services };

    Standby(Scheduler& scheduler, Runs runs) : scheduler_(scheduler), runs_(runs) {}

    /// Makes it run services until a worker is free again.
    void activate();
    /// Ends the thread, once a worker is free. No `activate` may follow.
    void stop() { thread_.reset(); }

    RunningTurn turn;

private:
    void work();

    Scheduler& scheduler_;
    Runs runs_;
    std::atomic<bool> is_active_ = false;
    std::optional<JobThreads> thread_{std::in_place, "standby", 1};
};

}  // namespace skyloom
