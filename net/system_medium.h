#pragma once

#include <atomic>

#include "framework/core/actor/node.h"
#include "net/socket_thread.h"

namespace skyloom::net {

/// TCP on the system's sockets. Any thread.
class SystemMedium final : public Medium {
public:
    SystemMedium(Node& node, std::size_t threads);

    std::unique_ptr<Listener> listen(const Endpoint& where, int backlog, Accepted accepted) override;
    void dial(std::vector<Endpoint> endpoints, Dialled dialled) override;
    SocketThread& next_loop() override { return *threads_[turn_++ % threads_.size()]; }
    void stop() override;

private:
    Node& node_;
    std::vector<std::unique_ptr<SocketThread>> threads_;
    std::atomic<std::size_t> turn_ = 0;
};

}  // namespace skyloom::net
