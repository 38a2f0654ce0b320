#pragma once

#include "framework/core/actor/message.h"

namespace skyloom {

/// Reaches services on other nodes. It is asked only about addresses that no local service has, so local messages do
/// not pay for it. Any thread.
class RemoteRouter {
public:
    virtual ~RemoteRouter() = default;

    virtual bool has(Address address) const = 0;
    /// Takes the messages if it has that address.
    virtual bool post(Address to, IntrusiveQueue<Message>& messages) = 0;
};

}  // namespace skyloom
