#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "framework/core/scheduler/executor.h"

namespace skyloom {

class Scheduler;
class Watchdog;

/// Runs a node on worker threads, as its keys `thread`, `weights` and `profile` say. One more thread, the timekeeper,
/// rings the alarms, runs the watchdog, and has free memory released. Any thread.
class ThreadedExecutor final : public Executor {
public:
    ThreadedExecutor();
    ~ThreadedExecutor() override;

    std::unique_ptr<JobQueue> make_job_queue(std::string name, int threads) override;
    bool run_until(const std::function<bool()>& done, Nanoseconds limit) override;
    void probe(Address service) override;
    bool is_stalled() const override;
    void start(Node& node) override;
    void stop() override;
    void schedule(ServiceSlot& slot) override;
    void schedule(ReadyQueue& slots) override;
    void alarms_changed() override;

private:
    void keep_time(Node& node, Watchdog& watchdog);

    std::unique_ptr<Scheduler> scheduler_;
    std::mutex mutex_;
    std::condition_variable changed_;
    bool has_changed_ = false;
    bool stopping_ = false;
    std::thread timekeeper_;
};

}  // namespace skyloom
