#pragma once

#include <functional>
#include <optional>

#include "framework/core/actor/service.h"

namespace skyloom {

/// Has a shutdown, begun or not, end with `status` in place of 0. The first that is not 0 stands. Any thread.
void fail_shutdown(Node& node, int status = 1);

/// Asks services to finish their work, one after another, and then finishes the node.
class Shutdown final : public Service {
public:
    /// `next` gives each service in its turn. Each has `patience` to reply.
    Shutdown(std::function<std::optional<Address>()> next, Milliseconds patience, int status)
        : next_(std::move(next)), patience_(patience), status_(status) {}

    void start(Caller starter) override;
    void receive(MessagePtr& message) override;

private:
    void ask_next();
    void note_failure(std::string_view reason);

    std::function<std::optional<Address>()> next_;
    Milliseconds patience_;
    int status_;
    Address asked_ = Address::none;
    Session session_ = 0;
};

}  // namespace skyloom
