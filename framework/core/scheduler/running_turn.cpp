#include "framework/core/scheduler/running_turn.h"

#include <csignal>

#include "framework/core/actor/service_slot.h"

namespace skyloom {

namespace {

/// Nothing else in the process uses it, and by default it is ignored.
constexpr int probe_signal = SIGURG;

}  // namespace

thread_local RunningTurn* RunningTurn::of_this_thread = nullptr;

void RunningTurn::bind_to_this_thread() {
    of_this_thread = this;
    thread_ = pthread_self();
    struct sigaction action {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    sigaction(probe_signal, &action, nullptr);
}

void RunningTurn::probe(Address service) {
    const ServiceSlot* running = slot();
    if (running == nullptr || running->address() != service) return;
    probed_ = service;
    pthread_kill(thread_, probe_signal);
}

void RunningTurn::on_signal(int /*signal*/) {
    if (of_this_thread == nullptr) return;
    ServiceSlot* running = of_this_thread->slot();
    if (running != nullptr && of_this_thread->probed_.exchange(Address::none) == running->address()) running->probe();
}

}  // namespace skyloom
