#pragma once

#include "framework/core/actor/message.h"

namespace skyloom {

/// Stands for services outside the node. It is asked only about addresses that no service here has, so a message
/// between two local services never meets it. Any thread.
class RemoteRouter {
public:
    virtual ~RemoteRouter() = default;

    virtual bool has(Address address) const = 0;
    /// Takes the messages if it has that address.
    virtual bool post(Address to, IntrusiveQueue<Message>& messages) = 0;
};

}  // namespace skyloom
