#pragma once

#include <atomic>
#include <mutex>

#include "framework/core/actor/message.h"
#include "framework/core/scheduler/spin_lock.h"

namespace skyloom {

using MessageQueue = IntrusiveQueue<Message>;

/// One service's FIFO, and the flag that keeps the service on one worker at a time: whoever is told `woke` must have
/// the service scheduled, and the worker that then runs it is the reader until `rest` returns true.
/// A mailbox is used again for later services, so senders say whom they mean.
class Mailbox {
public:
    enum class Outcome { refused, queued, woke };

    // Any thread.

    /// Takes the messages, unless it refuses them.
    Outcome push(Address to, MessageQueue& messages) {
        const std::lock_guard lock(lock_);
        if (owner() != to) return Outcome::refused;
        arrived_.append(messages);
        return wake();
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
        return arrived_.size() + in_hand_count_.load(std::memory_order_relaxed);
    }

    // The reader only.

    /// Whoever opens it has it scheduled.
    void open(Address address, MessagePtr first) {
        const std::lock_guard lock(lock_);
        owner_.store(address, std::memory_order_relaxed);
        arrived_.push(*first.release());
        awake_ = true;
    }

    /// Takes all that has arrived into hand, and says how many messages are there.
    std::size_t collect() {
        const std::lock_guard lock(lock_);
        in_hand_.append(arrived_);
        return count_in_hand();
    }

    /// The next of those in hand, or null.
    MessagePtr pop() {
        MessagePtr message(in_hand_.pop());
        count_in_hand();
        return message;
    }

    void push_front(MessageQueue& messages) {
        messages.append(in_hand_);
        in_hand_.append(messages);
        count_in_hand();
    }

    /// False if there is more to do: a message, or the end of the service.
    bool rest() {
        if (!in_hand_.empty()) return false;
        const std::lock_guard lock(lock_);
        awake_ = !arrived_.empty() || owner() == Address::none;
        return !awake_;
    }

private:
    Outcome wake() { return std::exchange(awake_, true) ? Outcome::queued : Outcome::woke; }

    std::size_t count_in_hand() {
        in_hand_count_.store(in_hand_.size(), std::memory_order_relaxed);
        return in_hand_.size();
    }

    mutable SpinLock lock_;
    bool awake_ = false;
    std::atomic<Address> owner_ = Address::none;
    MessageQueue arrived_;
    MessageQueue in_hand_;
    std::atomic<std::size_t> in_hand_count_ = 0;
};

}  // namespace skyloom
