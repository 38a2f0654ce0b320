#pragma once

#include <atomic>
#include <mutex>

#include "framework/core/actor/service_slot.h"
#include "framework/core/scheduler/executor.h"
#include "framework/core/scheduler/spin_lock.h"

namespace skyloom {

/// Services that wait for a worker. Reading its size takes no lock. Any thread.
class RunQueue {
public:
    std::size_t size() const { return size_.load(); }
    bool empty() const { return size() == 0; }

    void push(ServiceSlot& slot) {
        change([&] { slots_.push(slot); });
    }

    /// The store is sequentially consistent, because the caller next reads the count of sleeping workers.
    void append_from_outside(ReadyQueue& slots) {
        const std::lock_guard lock(lock_);
        slots_.append(slots);
        size_.store(slots_.size());
    }

    void append(ReadyQueue& slots) {
        if (!slots.empty()) change([&] { slots_.append(slots); });
    }

    ServiceSlot* pop() {
        ServiceSlot* slot = nullptr;
        if (!empty()) change([&] { slot = slots_.pop(); });
        return slot;
    }

    /// The oldest that is `wanted`, or null. The others keep their order.
    ServiceSlot* take_first(const auto& wanted) {
        ServiceSlot* slot = nullptr;
        if (empty()) return slot;
        change([&] {
            ReadyQueue passed;
            for (slot = slots_.pop(); slot != nullptr && !wanted(*slot); slot = slots_.pop()) passed.push(*slot);
            passed.append(slots_);
            slots_.append(passed);
        });
        return slot;
    }

    void take_all(ReadyQueue& into) {
        if (!empty()) change([&] { into.append(slots_); });
    }

    /// Takes the older half, up to a limit that keeps the lock short for the queue's owner.
    void take_half(ReadyQueue& into) {
        constexpr std::size_t most = 128;
        if (empty()) return;
        change([&] {
            for (auto left = std::min((slots_.size() + 1) / 2, most); left > 0; --left) into.push(*slots_.pop());
        });
    }

private:
    void change(auto&& how) {
        const std::lock_guard lock(lock_);
        how();
        size_.store(slots_.size(), std::memory_order_relaxed);
    }

    SpinLock lock_;
    ReadyQueue slots_;
    std::atomic<std::size_t> size_ = 0;
};

}  // namespace skyloom
