#include "framework/core/stepped_executor.h"

#include <algorithm>

#include "framework/core/flush_scope.h"
#include "framework/core/names.h"
#include "framework/core/node.h"
#include "framework/core/service_slot.h"

namespace skyloom {

class SteppedExecutor::Queue final : public JobQueue {
public:
    explicit Queue(SteppedExecutor& executor) : executor_(executor) {}

    ~Queue() override {
        while (executor_.run_job(this)) {
        }
    }

    void post(std::function<void()> job) override {
        const std::lock_guard lock(executor_.mutex_);
        executor_.jobs_.push_back({this, std::move(job)});
    }

private:
    SteppedExecutor& executor_;
};

bool SteppedExecutor::step() {
    std::unique_lock lock(mutex_);
    ServiceSlot* slot = ready_.pop();
    lock.unlock();
    if (slot == nullptr) return run_job(nullptr);
    const FlushScope output;
    slot->run_turn(-1);
    if (slot->end_turn() == ServiceSlot::Turn::more_to_do) schedule(*slot);
    return true;
}

bool SteppedExecutor::run_job(const Queue* only_from) {
    std::unique_lock lock(mutex_);
    const auto found = std::find_if(jobs_.begin(), jobs_.end(),
                                    [&](const Job& job) { return only_from == nullptr || job.queue == only_from; });
    if (found == jobs_.end()) return false;
    const std::function<void()> job = std::move(found->run);
    jobs_.erase(found);
    lock.unlock();
    job();
    return true;
}

void SteppedExecutor::settle() {
    while (step()) {
    }
}

void SteppedExecutor::run_for(Nanoseconds duration) {
    run_until([] { return false; }, duration);
}

bool SteppedExecutor::run_until(const std::function<bool()>& done, Nanoseconds limit) {
    const Nanoseconds end = clock_.now() + limit;
    while (!done()) {
        if (step()) continue;
        if (clock_.now() >= end) return false;
        const Milliseconds alarm = node_->alarms().earliest();
        clock_.advance_to(alarm == Alarms::never ? end : std::min<Nanoseconds>(alarm, end));
        node_->alarms().ring();
        node_->names().report_overdue();
    }
    return true;
}

std::unique_ptr<JobQueue> SteppedExecutor::make_job_queue(std::string /*name*/, int /*threads*/) {
    return std::make_unique<Queue>(*this);
}

void SteppedExecutor::schedule(ServiceSlot& slot) {
    const std::lock_guard lock(mutex_);
    ready_.push(slot);
}

void SteppedExecutor::schedule(ReadyQueue& slots) {
    const std::lock_guard lock(mutex_);
    ready_.append(slots);
}

}  // namespace skyloom
