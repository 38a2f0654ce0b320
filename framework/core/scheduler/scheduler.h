#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "framework/core/scheduler/idle_workers.h"
#include "framework/core/scheduler/run_queue.h"
#include "framework/core/scheduler/standby.h"

namespace skyloom {

class Settings;

/// The worker threads. Each has its own queue, and a `next` slot for the service that it messaged last, which runs next
/// while the cache is warm. Idle workers steal work. Other threads use one shared queue. Any thread.
class Scheduler {
public:
    /// Starts the workers. Throws on a bad `thread`, `weights` or `profile`.
    explicit Scheduler(Settings& settings);
    ~Scheduler();

    /// False if the calling thread is not one of these workers.
    bool schedule_here(ServiceSlot& slot);
    void schedule_from_outside(ReadyQueue& slots);

    /// For each worker and standby, the slot whose turn it is running, or null.
    std::vector<ServiceSlot*> running() const;
    void probe(Address service);

    /// Whether every worker has been in one turn for a second.
    bool is_stalled() const;
    /// If so, starts a standby for the vital services, and during a shutdown a second one for all the others.
    void use_standbys(bool is_shutting_down);
    /// For a standby: takes a service out of whichever queue it waits in. Null if there is none.
    ServiceSlot* take_waiting(Standby::Runs runs);

    /// Makes each worker return its heap's free memory to the system.
    void release_memory();

    /// Ends the threads, after the turns that they are running.
    void stop();

private:
    struct Worker;

    void work(Worker& worker);
    void run_turn(Worker& worker, ServiceSlot& slot);
    ServiceSlot* take_own(Worker& worker);
    void start_slice(Worker& worker);
    Worker& next_awake_peer(Worker& worker);
    ServiceSlot* search(Worker& worker);
    bool has_urgent_work(Nanoseconds now) const;
    bool is_spare(const Worker& worker, Nanoseconds now) const;

    static thread_local Worker* this_worker;

    std::size_t cores_;
    std::vector<std::unique_ptr<Worker>> workers_;
    bool profile_;
    std::atomic<bool> stopping_ = false;
    alignas(64) RunQueue outside_;
    alignas(64) IdleWorkers idle_;
    Standby vital_standby_{*this, Standby::Runs::vital_services};
    Standby shutdown_standby_{*this, Standby::Runs::all_services};
};

}  // namespace skyloom
