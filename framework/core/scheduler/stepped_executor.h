#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <random>

#include "framework/core/scheduler/executor.h"

namespace skyloom {

/// Runs a node on the caller's thread in a repeatable order, and advances its virtual clock only when nothing else can
/// happen. One thread steps it; any may post to its node.
class SteppedExecutor final : public Executor {
public:
    explicit SteppedExecutor(VirtualClock& clock) : clock_(clock) {}

    /// Makes the seed decide which ready service or job goes first. By default they run in the order of arrival.
    void shuffle(std::uint32_t seed) { random_.emplace(seed); }
    /// Makes the Lua handler that is running raise. For a signal handler on the thread that steps.
    void interrupt() noexcept;

    /// Handles one message, or else runs one job. False if there was neither.
    bool step();
    /// Steps until nothing is left to do at the present time.
    void settle();
    /// Ends the services that have been killed, and runs nothing else. As in a crash, their jobs are dropped.
    void end_killed_services();
    /// Lets `duration` of virtual time pass.
    void run_for(Nanoseconds duration);

    std::unique_ptr<JobQueue> make_job_queue(std::string name, int threads) override;
    bool run_until(const std::function<bool()>& done, Nanoseconds limit) override;
    void probe(Address /*service*/) override {}
    void start(Node& node) override { node_ = &node; }
    void stop() override { node_ = nullptr; }
    void schedule(ServiceSlot& slot) override;
    void schedule(ReadyQueue& slots) override;
    void alarms_changed() override {}

private:
    class Queue;
    struct Job {
        const Queue* queue;
        std::function<void()> run;
    };

    /// Null if a job goes next, or no service is ready.
    ServiceSlot* take_ready();
    ServiceSlot* take_killed();
    void run_turn(ServiceSlot& slot);
    bool run_job(const Queue* only_from);

    VirtualClock& clock_;
    Node* node_ = nullptr;
    std::mutex mutex_;
    std::deque<ServiceSlot*> ready_;
    std::optional<std::mt19937> random_;
    std::atomic<ServiceSlot*> running_ = nullptr;
    std::deque<Job> jobs_;
    /// A queue that is destroyed now drops its jobs, instead of running them.
    bool drops_jobs_ = false;
};

}  // namespace skyloom
