#pragma once

#include <pthread.h>

#include <atomic>

#include "framework/core/actor/address.h"

namespace skyloom {

class ServiceSlot;

/// Tells other threads which service a thread is running, and lets them probe that service. Any thread.
class RunningTurn {
public:
    /// The thread that runs the turns calls it before its first.
    void bind_to_this_thread();

    /// Null between turns.
    ServiceSlot* slot() const { return slot_.load(std::memory_order_acquire); }
    void begin(ServiceSlot& slot) { slot_.store(&slot, std::memory_order_release); }
    void end() { slot_.store(nullptr, std::memory_order_relaxed); }

    /// Calls `Service::on_probe` on that thread, if the turn is this service's.
    void probe(Address service);

private:
    static void on_signal(int signal);
    static thread_local RunningTurn* of_this_thread;

    std::atomic<ServiceSlot*> slot_ = nullptr;
    std::atomic<Address> probed_ = Address::none;
    std::atomic<pthread_t> thread_{};
};

}  // namespace skyloom
