#pragma once

#include <array>
#include <deque>
#include <map>
#include <mutex>

#include "framework/core/actor/node.h"
#include "net/transport.h"

namespace skyloom::net {

/// Runs each task in a turn of a service, so that tasks and timers keep to the node's order and clock. Any thread.
class ServiceLoop final : public Loop {
public:
    explicit ServiceLoop(Node& node) : node_(node) {}

    void post(Task task) override;
    void after(Milliseconds delay, Task task) override;
    Nanoseconds rough_time() const override { return node_.clock().now(); }
    std::span<char> read_buffer() override { return read_buffer_; }

    /// Once the node has closed: drops the tasks that wait, and those that come later.
    void stop();

private:
    class Runner;

    void run(const Message& message);

    Node& node_;
    std::mutex mutex_;
    bool stopped_ = false;
    Address address_ = Address::none;
    std::deque<Task> tasks_;

    // The service's own.
    Service* runner_ = nullptr;
    std::map<Session, Task> timed_;
    Session last_timer_ = 0;
    std::array<char, std::size_t{64} << 10> read_buffer_{};
};

}  // namespace skyloom::net
