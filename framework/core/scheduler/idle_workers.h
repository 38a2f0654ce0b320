#pragma once

#include <semaphore.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "framework/core/scheduler/clock.h"

namespace skyloom {

/// Puts workers to sleep and wakes them. A woken worker is *searching* until it finds work or sleeps again, and no
/// other is woken meanwhile. While any worker is awake, one sleeper *watches*: it wakes by itself at short intervals
/// to look for work that is stranded behind a long handler. Any thread.
class IdleWorkers {
public:
    /// One worker's place to sleep.
    class Bed {
    public:
        Bed() { sem_init(&bell_, 0, 0); }
        Bed(const Bed&) = delete;
        Bed& operator=(const Bed&) = delete;
        ~Bed() { sem_destroy(&bell_); }

    private:
        friend IdleWorkers;
        sem_t bell_{};
    };

    IdleWorkers(std::size_t workers, std::size_t cores) : workers_(workers), cores_(cores), searching_(workers) {
        asleep_.reserve(workers);
    }

    /// For work that should start now. These two write nothing unless they wake a worker.
    void recruit() {
        // With a worker awake for each core, another would only take turns with them. The watcher decides.
        if (workers_ - sleepers_.load() < cores_ || !watched_.load()) wake_one_if_none_searches();
    }

    /// For work that will start soon, unless a handler takes long.
    void ensure_watch() {
        if (!watched_.load()) wake_one_if_none_searches();
    }

    /// A worker starts out searching, and is searching again when this returns. It does not sleep if `has_work()`,
    /// which is asked after the worker counts as a sleeper: so either it sees new work, or the work's sender sees it.
    void sleep(Bed& bed, bool searching, const std::function<bool()>& has_work);
    void stop_searching() { --searching_; }

    /// Whether any worker but the caller is awake.
    bool others_awake() const { return sleepers_.load() + 1 < workers_; }

    /// With `for_good`, nobody sleeps from now on.
    void wake_all(bool for_good);

private:
    void wake_one_if_none_searches() {
        if (sleepers_.load() > 0 && searching_.load() == 0) wake_one();
    }
    void wake_one();

    std::size_t workers_;
    std::size_t cores_;
    std::atomic<std::size_t> sleepers_ = 0;
    std::atomic<std::size_t> searching_;
    std::atomic<bool> watched_ = false;
    alignas(64) std::mutex mutex_;
    std::vector<Bed*> asleep_;
    bool stopping_ = false;
};

}  // namespace skyloom
