#pragma once

#include <functional>
#include <optional>

#include "framework/core/actor/service.h"

namespace skyloom {

/// Makes a present or future shutdown exit with `status` instead of 0. The first failure wins. Any thread.
void fail_shutdown(Node& node, int status = 1);

/// Asks services to finish their work, one after another, and then finishes the node.
class Shutdown final : public Service {
public:
    /// `next` returns the next service to ask. Each has `timeout` to reply.
    Shutdown(std::function<std::optional<Address>()> next, Milliseconds timeout, int status)
        : next_(std::move(next)), timeout_(timeout), status_(status) {}

    void start(Caller starter) override;
    void receive(MessagePtr& message) override;

private:
    void ask_next();
    void note_failure(std::string_view reason);

    std::function<std::optional<Address>()> next_;
    Milliseconds timeout_;
    int status_;
    Address asked_ = Address::none;
    Session session_ = 0;
};

}  // namespace skyloom
