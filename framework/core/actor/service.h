#pragma once

#include <string_view>

#include "framework/core/actor/message.h"
#include "framework/core/log/log_level.h"
#include "framework/core/scheduler/timer_queue.h"

namespace skyloom {

class Node;
class ServiceSlot;

/// The base of every service, in C++ or Lua. The node calls it in *turns*: batches of messages, on one thread at a
/// time. Use its other members only inside those calls: the constructor has no node or address yet.
class Service {
public:
    Service() = default;
    Service(const Service&) = delete;
    Service& operator=(const Service&) = delete;
    virtual ~Service() = default;

    /// The service that this thread is running, or null.
    static Service* current();

    /// Runs inside `Node::launch`, on the launcher's thread, for what must be done by the time that returns.
    /// An exception ends the service, and passes to the launcher.
    virtual void on_launch() {}

    /// The first turn. `starter` waits for `report_started`, which may come in a later turn.
    /// An exception ends the service and fails the starter.
    virtual void start(Caller starter) { report_started(starter); }

    /// Handles one message, which the node then frees. To keep it or to forward it, move it out of `message`.
    /// An exception is logged, and fails the caller.
    virtual void receive(MessagePtr& message) = 0;

    /// The last call, once the service has exited or been killed: it fails the requests that it still holds.
    virtual void stop() {}

    /// Called from a signal handler during a turn, when the watchdog or an operator inspects or interrupts it.
    virtual void on_probe() noexcept {}

    Node& node() const { return *node_; }
    Address address() const { return address_; }

    /// False if nobody has that address.
    bool send(Address to, MessageType type, Session session, std::string_view bytes) const;
    bool reply(Caller caller, std::string_view bytes = {}) const;
    bool fail(Caller caller, std::string_view reason) const;
    void log(std::string_view line, LogLevel level = LogLevel::info) const;

    /// After `delay`, never less, a `response` with `session` arrives. With no delay it joins the mailbox at once.
    TimerId set_timer(Milliseconds delay, Session session);
    /// False if it is too late, and the response is on its way or has come.
    bool cancel_timer(const TimerId& timer);

    /// No message is handled after the present one.
    void exit() const;

    /// What the node keeps about this service, for code that reports on it.
    ServiceSlot& slot() const { return *slot_; }

protected:
    /// Replies with this service's address, packed.
    void report_started(Caller starter) const;

private:
    friend ServiceSlot;
    Node* node_ = nullptr;
    ServiceSlot* slot_ = nullptr;
    Address address_ = Address::none;
};

}  // namespace skyloom
