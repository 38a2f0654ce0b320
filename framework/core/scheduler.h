#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "framework/core/idle_workers.h"
#include "framework/core/run_queue.h"

namespace skyloom {

class Settings;

/// The worker threads. Each has a queue of its own, and a place for the service that was messaged last, which runs
/// next while its cache is warm. Other threads use one shared queue. Any thread.
class Scheduler {
public:
    /// Starts the workers. Throws on a bad `thread`, `weights` or `profile`.
    explicit Scheduler(Settings& settings);
    ~Scheduler();

    /// False if the calling thread is not one of these workers.
    bool schedule_here(ServiceSlot& slot);
    void schedule_from_outside(ReadyQueue& slots);

    /// For each worker, the slot whose turn it is running, or null.
    std::vector<ServiceSlot*> running() const;
    void probe(Address service);

    /// Has each worker give its heap's free memory back to the system.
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

    static void on_probe_signal(int signal);
    static thread_local Worker* this_worker;

    std::size_t cores_;
    std::vector<std::unique_ptr<Worker>> workers_;
    bool profile_;
    std::atomic<bool> stopping_ = false;
    alignas(64) RunQueue outside_;
    alignas(64) IdleWorkers idle_;
};

}  // namespace skyloom
