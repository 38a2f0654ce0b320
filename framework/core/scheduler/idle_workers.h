#pragma once

#include <semaphore.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "framework/core/scheduler/clock.h"

namespace skyloom {

/// Puts workers to sleep and wakes them. A woken worker is *searching* until it finds work or sleeps again, and only
/// one is woken at a time. While any worker is awake, one sleeper is the *watcher*: it wakes every 500 µs to look for
/// work that a long handler is holding up. Any thread.
class IdleWorkers {
public:
    class Sleeper {
    public:
        Sleeper() { sem_init(&wakeup_, 0, 0); }
        Sleeper(const Sleeper&) = delete;
        Sleeper& operator=(const Sleeper&) = delete;
        ~Sleeper() { sem_destroy(&wakeup_); }

    private:
        friend IdleWorkers;
        sem_t wakeup_{};
    };

    IdleWorkers(std::size_t workers, std::size_t cores) : workers_(workers), cores_(cores), searching_(workers) {
        asleep_.reserve(workers);
    }

    /// For work that should start now. This and `ensure_watch` write no shared memory unless they wake a worker.
    void request_worker() {
        // With a worker awake for each core, another would only compete with them, so leave it to the watcher.
        if (workers_ - sleepers_.load() < cores_ || !watched_.load()) wake_one_if_none_searches();
    }

    /// For work that will start soon, unless a handler takes long.
    void ensure_watch() {
        if (!watched_.load()) wake_one_if_none_searches();
    }

    /// A worker starts out searching, and is searching again when this returns. `has_work()` cancels the sleep. It runs
    /// after the worker counts as asleep, so either the worker sees new work, or the work's sender sees the sleeper.
    void sleep(Sleeper& sleeper, bool searching, const std::function<bool()>& has_work);
    void stop_searching() { --searching_; }

    /// Whether any worker but the caller is awake.
    bool others_awake() const { return sleepers_.load() + 1 < workers_; }

    /// After a call with `is_final`, no worker sleeps again.
    void wake_all(bool is_final);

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
    std::vector<Sleeper*> asleep_;
    bool stopping_ = false;
};

}  // namespace skyloom
