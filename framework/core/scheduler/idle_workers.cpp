#include "framework/core/scheduler/idle_workers.h"

#include <ctime>

namespace skyloom {

namespace {

constexpr Nanoseconds watch_interval = std::chrono::microseconds(500);

timespec monotonic_time_in(Nanoseconds delay) {
    const Nanoseconds time = std::chrono::steady_clock::now().time_since_epoch() + delay;
    constexpr std::chrono::seconds second(1);
    return {.tv_sec = time / second, .tv_nsec = (time % second).count()};
}

}  // namespace

void IdleWorkers::sleep(Sleeper& sleeper, bool searching, const std::function<bool()>& has_work) {
    std::unique_lock lock(mutex_);
    asleep_.push_back(&sleeper);
    ++sleepers_;
    if (searching) --searching_;
    const bool watches = !watched_ && asleep_.size() < workers_;
    if (watches) watched_ = true;
    const bool stopping = stopping_;
    lock.unlock();

    // An early wake-up, by a signal or by a post that was meant for an earlier sleep, only costs a search.
    if (!stopping && !has_work()) {
        if (watches) {
            const timespec deadline = monotonic_time_in(watch_interval);
            sem_clockwait(&sleeper.wakeup_, CLOCK_MONOTONIC, &deadline);
        } else {
            sem_wait(&sleeper.wakeup_);
        }
    }

    lock.lock();
    if (std::erase(asleep_, &sleeper) > 0) {
        ++searching_;
        --sleepers_;
    }
    if (watches) watched_ = false;
}

void IdleWorkers::wake_one() {
    std::unique_lock lock(mutex_);
    if (asleep_.empty() || searching_ > 0) return;
    // The last to fall asleep has the warmest cache.
    Sleeper* sleeper = asleep_.back();
    asleep_.pop_back();
    ++searching_;
    --sleepers_;
    lock.unlock();
    sem_post(&sleeper->wakeup_);
}

void IdleWorkers::wake_all(bool is_final) {
    const std::lock_guard lock(mutex_);
    stopping_ = stopping_ || is_final;
    for (Sleeper* sleeper : asleep_) sem_post(&sleeper->wakeup_);
}

}  // namespace skyloom
