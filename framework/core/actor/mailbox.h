#pragma once

#include <atomic>
#include <mutex>

#include "framework/core/actor/message.h"
#include "framework/core/scheduler/spin_lock.h"

namespace skyloom {

using MessageQueue = IntrusiveQueue<Message>;

/// One service's message queue, and the flag that keeps the service on one worker at a time. A caller that gets `woke`
/// must schedule the service. The worker that then runs it is the only reader until `go_idle` returns true. Mailboxes
/// are reused for later services, so senders pass the address that they expect.
class Mailbox {
public:
    enum class Outcome { refused, queued, woke };

    // Any thread.

    /// Takes the messages, unless it refuses them.
    Outcome push(Address to, MessageQueue& messages, Urgency urgency = Urgency::now) {
        const std::lock_guard lock(lock_);
        if (owner() != to) return Outcome::refused;
        arrived_.append(messages);
        return urgency == Urgency::next_turn && wakes_soon_ ? Outcome::queued : wake();
    }

    Outcome close(Address address) {
        const std::lock_guard lock(lock_);
        if (owner() != address) return Outcome::refused;
        owner_.store(Address::none, std::memory_order_relaxed);
        return wake();
    }

    /// `Address::none` once closed.
    Address owner() const { return owner_.load(std::memory_order_relaxed); }

    std::size_t length() const {
        const std::lock_guard lock(lock_);
        return arrived_.size() + batch_size_.load(std::memory_order_relaxed);
    }

    // The reader only.

    /// The caller must schedule the service.
    void open(Address address, MessagePtr first) {
        const std::lock_guard lock(lock_);
        owner_.store(address, std::memory_order_relaxed);
        arrived_.push(*first.release());
        awake_ = true;
        wakes_soon_ = false;
    }

    /// Makes or withdraws the promise that `Urgency` relies on.
    void set_wakes_soon(bool does) {
        const std::lock_guard lock(lock_);
        wakes_soon_ = does;
    }

    /// Moves the messages that have arrived into the reader's batch, and returns the batch's size.
    std::size_t collect() {
        const std::lock_guard lock(lock_);
        batch_.append(arrived_);
        return count_batch();
    }

    /// The next message of the batch, or null.
    MessagePtr pop() {
        MessagePtr message(batch_.pop());
        count_batch();
        return message;
    }

    void push_front(MessageQueue& messages) {
        messages.append(batch_);
        batch_.append(messages);
        count_batch();
    }

    /// False if there is more to do: a message, or the end of the service.
    bool go_idle() {
        if (!batch_.empty()) return false;
        const std::lock_guard lock(lock_);
        awake_ = !arrived_.empty() || owner() == Address::none;
        return !awake_;
    }

private:
    Outcome wake() { return std::exchange(awake_, true) ? Outcome::queued : Outcome::woke; }

    std::size_t count_batch() {
        batch_size_.store(batch_.size(), std::memory_order_relaxed);
        return batch_.size();
    }

    mutable SpinLock lock_;
    bool awake_ = false;
    bool wakes_soon_ = false;
    std::atomic<Address> owner_ = Address::none;
    MessageQueue arrived_;
    MessageQueue batch_;
    std::atomic<std::size_t> batch_size_ = 0;
};

}  // namespace skyloom
