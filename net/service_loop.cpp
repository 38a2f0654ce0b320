#include "net/service_loop.h"

namespace skyloom::net {

class ServiceLoop::Runner final : public Service {
public:
    explicit Runner(ServiceLoop& loop) : loop_(loop) { loop.runner_ = this; }

    void receive(MessagePtr& message) override {
        loop_.run(*message);
        fail(message->caller(), "the network takes no requests");
    }

private:
    ServiceLoop& loop_;
};

void ServiceLoop::post(Task task) {
    const std::lock_guard lock(mutex_);
    if (stopped_) return;
    if (address_ == Address::none) address_ = node_.launch(std::make_unique<Runner>(*this), "skyloom.network");
    tasks_.push_back(std::move(task));
    node_.post(address_, Message::copy(MessageType::socket, Address::none, 0));
}

void ServiceLoop::after(Milliseconds delay, Task task) {
    post([this, delay, task = std::move(task)] {
        timed_[++last_timer_] = task;
        runner_->set_timer(delay, last_timer_);
    });
}

void ServiceLoop::run(const Message& message) {
    Task task;
    if (message.type == MessageType::response) {
        if (auto timed = timed_.extract(message.session)) task = std::move(timed.mapped());
    } else if (const std::lock_guard lock(mutex_); message.type == MessageType::socket && !tasks_.empty()) {
        task = std::move(tasks_.front());
        tasks_.pop_front();
    }
    if (task) task();
}

void ServiceLoop::stop() {
    {
        const std::lock_guard lock(mutex_);
        stopped_ = true;
    }
    tasks_.clear();
    timed_.clear();
}

}  // namespace skyloom::net
