#pragma once

#include <memory>

#include "framework/core/scheduler/executor.h"

namespace skyloom {

class Scheduler;
class Timekeeper;

/// Runs a node on worker threads, as its keys `thread`, `weights` and `profile` say, with one more thread for
/// alarms and the watchdog. Any thread.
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
    std::unique_ptr<Scheduler> scheduler_;
    std::unique_ptr<Timekeeper> timekeeper_;
};

}  // namespace skyloom
