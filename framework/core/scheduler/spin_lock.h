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
        constexpr int patience = 1000;
        for (int looks = 0; held_.load(std::memory_order_relaxed); ++looks) {
            // By now the holder has lost its core, and may need ours.
            if (looks > patience) std::this_thread::yield();
        }
    }

    std::atomic<bool> held_ = false;
};

}  // namespace skyloom
