#include "framework/core/scheduler/wake_batch.h"

#include "framework/core/actor/service_slot.h"

namespace skyloom {

namespace {

thread_local WakeBatch* innermost_batch = nullptr;

}  // namespace

WakeBatch::WakeBatch(Executor& executor) : executor_(executor), outer_(std::exchange(innermost_batch, this)) {}

WakeBatch::~WakeBatch() {
    innermost_batch = outer_;
    release();
}

void WakeBatch::release() {
    if (!ready_.empty()) executor_.schedule(ready_);
}

bool WakeBatch::collect(const Executor& executor, ServiceSlot& slot) {
    if (innermost_batch == nullptr || &innermost_batch->executor_ != &executor) return false;
    innermost_batch->ready_.push(slot);
    return true;
}

}  // namespace skyloom
