#include "framework/core/scheduler/standby.h"

#include "framework/core/memory/block_cache.h"
#include "framework/core/scheduler/scheduler.h"

namespace skyloom {

void Standby::activate() {
    if (thread_ && !is_active_.exchange(true)) thread_->post([this] { work(); });
}

// It polls, so that scheduling a service costs nothing more while all is well.
void Standby::work() {
    turn.bind_to_this_thread();
    while (scheduler_.is_stalled()) {
        ServiceSlot* slot = scheduler_.take_waiting(runs_);
        if (slot == nullptr) {
            std::this_thread::sleep_for(Milliseconds(5));
            continue;
        }
        turn.begin(*slot);
        slot->run_turn(std::nullopt);
        turn.end();
        if (slot->end_turn() != ServiceSlot::Turn::more_to_do) continue;
        ReadyQueue again;
        again.push(*slot);
        scheduler_.schedule_from_outside(again);
    }
    BlockCache::of_this_thread().clear();
    is_active_ = false;
}

}  // namespace skyloom
