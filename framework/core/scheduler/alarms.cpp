#include "framework/core/scheduler/alarms.h"

#include "framework/core/actor/node.h"
#include "framework/core/actor/packed.h"
#include "framework/core/scheduler/wake_batch.h"

namespace skyloom {

void Alarms::move(Address service, Milliseconds from, Milliseconds to) {
    if (from == to) return;
    bool is_earliest = false;
    {
        const std::lock_guard lock(mutex_);
        if (to != never) {
            is_earliest = alarms_.empty() || to < alarms_.begin()->first;
            alarms_.emplace(to, service);
        }
        alarms_.erase({from, service});
    }
    if (is_earliest) node_.executor().alarms_changed();
}

Milliseconds Alarms::earliest() const {
    const std::lock_guard lock(mutex_);
    return alarms_.empty() ? never : alarms_.begin()->first;
}

void Alarms::ring() {
    const auto now = std::chrono::floor<Milliseconds>(node_.clock().now());
    std::vector<Address> due;
    {
        const std::lock_guard lock(mutex_);
        while (!alarms_.empty() && alarms_.begin()->first <= now) {
            due.push_back(alarms_.extract(alarms_.begin()).value().second);
        }
    }
    PackWriter time;
    time.integer(now.count());
    const WakeBatch batch(node_.executor());
    for (const Address service : due) {
        node_.post(service, Message::copy(MessageType::alarm, Address::none, 0, time.bytes()));
    }
}

}  // namespace skyloom
