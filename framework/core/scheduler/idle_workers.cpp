#include "framework/core/scheduler/idle_workers.h"

#include <algorithm>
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

void IdleWorkers::sleep(Bed& bed, bool searching, const std::function<bool()>& has_work) {
    std::unique_lock lock(mutex_);
    asleep_.push_back(&bed);
    ++sleepers_;
    if (searching) --searching_;
    const bool watches = !watched_ && asleep_.size() < workers_;
    if (watches) watched_ = true;
    const bool stopping = stopping_;
    lock.unlock();

    // Waking early, for a signal or for a ring that was meant for an earlier sleep, only costs a search.
    if (!stopping && !has_work()) {
        if (watches) {
            const timespec deadline = monotonic_time_in(watch_interval);
            sem_clockwait(&bed.bell_, CLOCK_MONOTONIC, &deadline);
        } else {
            sem_wait(&bed.bell_);
        }
    }

    lock.lock();
    if (std::erase(asleep_, &bed) > 0) {
        ++searching_;
        --sleepers_;
    }
    if (watches) watched_ = false;
}

void IdleWorkers::wake_one() {
    std::unique_lock lock(mutex_);
    if (asleep_.empty() || searching_ > 0) return;
    // The last to fall asleep has the warmest cache.
    Bed* bed = asleep_.back();
    asleep_.pop_back();
    ++searching_;
    --sleepers_;
    lock.unlock();
    sem_post(&bed->bell_);
}

void IdleWorkers::wake_all(bool for_good) {
    const std::lock_guard lock(mutex_);
    stopping_ = stopping_ || for_good;
    for (Bed* bed : asleep_) sem_post(&bed->bell_);
}

}  // namespace skyloom
