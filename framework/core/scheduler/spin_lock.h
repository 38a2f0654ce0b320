#pragma once

#include <atomic>
#include <thread>

namespace skyloom {

/// Guards a few instructions, at half the atomic operations of a mutex. Any thread.
class SpinLock {
public:
    void lock() noexcept {
        while (held_.exchange(true, std::memory_order_acquire)) wait();
    }

    void unlock() noexcept { held_.store(false, std::memory_order_release); }

private:
    void wait() const noexcept {
        constexpr int most_spins = 1000;
        for (int spins = 0; held_.load(std::memory_order_relaxed); ++spins) {
            // The holder has probably been preempted, and may need this core.
            if (spins > most_spins) std::this_thread::yield();
        }
    }

    std::atomic<bool> held_ = false;
};

}  // namespace skyloom
