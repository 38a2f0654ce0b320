#include "framework/core/scheduler/stepped_executor.h"

#include <algorithm>

#include "framework/core/actor/names.h"
#include "framework/core/actor/node.h"
#include "framework/core/actor/service_slot.h"
#include "framework/core/scheduler/flush_scope.h"

namespace skyloom {

class SteppedExecutor::Queue final : public JobQueue {
public:
    explicit Queue(SteppedExecutor& executor) : executor_(executor) {}

    ~Queue() override {
        if (executor_.drops_jobs_) {
            const std::lock_guard lock(executor_.mutex_);
            std::erase_if(executor_.jobs_, [this](const Job& job) { return job.queue == this; });
        }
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

ServiceSlot* SteppedExecutor::take_ready() {
    const std::lock_guard lock(mutex_);
    if (ready_.empty()) return nullptr;
    const std::size_t choices = ready_.size() + (jobs_.empty() ? 0 : 1);
    const std::size_t chosen = random_ && choices > 1 ? (*random_)() % choices : 0;
    if (chosen == ready_.size()) return nullptr;
    ServiceSlot* slot = std::exchange(ready_[chosen], ready_.front());
    ready_.pop_front();
    return slot;
}

void SteppedExecutor::interrupt() noexcept {
    ServiceSlot* slot = running_;
    if (slot == nullptr) return;
    slot->interrupted_message.set(slot->messages.get());
    slot->probe();
}

bool SteppedExecutor::step() {
    ServiceSlot* slot = take_ready();
    if (slot == nullptr) return run_job(nullptr);
    run_turn(*slot);
    return true;
}

void SteppedExecutor::run_turn(ServiceSlot& slot) {
    const FlushScope output;
    running_.store(&slot, std::memory_order_release);
    slot.run_turn(-1);
    running_.store(nullptr, std::memory_order_release);
    if (slot.end_turn() == ServiceSlot::Turn::more_to_do) schedule(slot);
}

ServiceSlot* SteppedExecutor::take_killed() {
    const std::lock_guard lock(mutex_);
    const auto found =
        std::ranges::find(ready_, Address::none, [](ServiceSlot* slot) { return slot->mailbox.owner(); });
    if (found == ready_.end()) return nullptr;
    ServiceSlot* slot = *found;
    ready_.erase(found);
    return slot;
}

void SteppedExecutor::end_killed_services() {
    drops_jobs_ = true;
    while (ServiceSlot* slot = take_killed()) run_turn(*slot);
    drops_jobs_ = false;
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
    ready_.push_back(&slot);
}

void SteppedExecutor::schedule(ReadyQueue& slots) {
    const std::lock_guard lock(mutex_);
    while (ServiceSlot* slot = slots.pop()) ready_.push_back(slot);
}

}  // namespace skyloom
