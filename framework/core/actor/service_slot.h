#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "framework/core/actor/mailbox.h"
#include "framework/core/actor/service.h"
#include "framework/core/scheduler/alarms.h"

namespace skyloom {

class MessageLog;

/// A figure that one thread at a time changes, and any may read.
template <typename T>
class Gauge {
public:
    T get() const { return value_.load(std::memory_order_relaxed); }
    void set(T value) { value_.store(value, std::memory_order_relaxed); }
    void add(T amount) { set(get() + amount); }

private:
    std::atomic<T> value_{};
};

/// All that the node keeps for one service, and the code that runs its turns. A slot is never freed while its node
/// lives, only used again, so a sender needs no reference to it. The mailbox's reader only, unless a member says so.
class alignas(64) ServiceSlot : public QueueLink<ServiceSlot> {
public:
    /// What a turn leaves behind.
    enum class Turn { resting, more_to_do, ended };

    static constexpr Milliseconds hundredth{10};

    explicit ServiceSlot(Node& node);
    ~ServiceSlot();

    void open(Address address, std::unique_ptr<Service> service, std::string label, Caller starter);

    /// Handles a batch: one message for weight -1, else the mailbox's length >> weight, and at least one.
    /// With no weight it is the whole mailbox, or as much as a short time allows. The caller then calls `end_turn`.
    void run_turn(std::optional<int> weight);
    /// After `resting` or `ended` the slot is no longer the caller's.
    Turn end_turn();

    TimerId set_timer(Milliseconds delay, Session session);
    /// The same, but while the hundredth of a second in which a timer came due lasts, the delay counts from that
    /// deadline. So a loop of them keeps its rate, and none is early by a clock that shows hundredths.
    TimerId set_tick(Milliseconds delay, Session session);
    bool cancel_timer(const TimerId& timer) { return timers_.cancel(timer); }

    void set_memory(std::size_t bytes) {
        constexpr std::size_t notable = std::size_t{4} << 20U;
        if (memory.get() > bytes + notable) note_freed(memory.get() - bytes);
        memory.set(bytes);
    }

    /// In a signal handler on the thread that runs the turn.
    void probe() noexcept;

    // Any thread.
    Mailbox mailbox;
    Gauge<std::uint64_t> messages;
    Gauge<Nanoseconds> cpu_time;
    Gauge<std::size_t> memory;
    /// Its last timed turn was long, so whatever waits behind its next one should go to another worker.
    Gauge<bool> slow;
    /// Set by the watchdog.
    Gauge<bool> endless;
    /// It reports on the node or ends it, so it runs even while every worker is stuck.
    Gauge<bool> vital;
    /// The messages up to this count were in hand or waiting when the node began to shut down.
    Gauge<std::uint64_t> last_before_shutdown;
    Gauge<bool> wants_message_log;
    /// An operator wants the handler of the message with this count ended.
    Gauge<std::uint64_t> interrupted_message;
    /// On the steady clock; kept only with `profile`.
    Gauge<Nanoseconds> turn_began;

    /// Any thread, while the registry holds the slot.
    const std::string& label() const { return label_; }
    Address address() const { return address_.get(); }

private:
    static constexpr std::size_t first_overload = 1024;

    void deliver(MessagePtr& message);
    void handle_internal(const Message& message);
    TimerId add_timer(Milliseconds from, Milliseconds delay, Session session);
    void expire_timers(Milliseconds rung_at);
    void set_alarm(Milliseconds deadline);
    void log_message(const Message& message);
    void warn_of_overload(std::size_t length);
    void note_freed(std::size_t bytes);
    void finish();

    Gauge<Address> address_;
    std::unique_ptr<Service> service_;
    std::unique_ptr<MessageLog> message_log_;
    std::size_t overload_ = first_overload;
    Node& node_;
    Milliseconds alarm_ = Alarms::never;
    /// What `set_tick` counts from. It never goes back, so ticks of one length fire in the order in which they were
    /// set.
    Milliseconds beat_{};
    /// The end of the hundredth in which a timer last came due.
    Nanoseconds beat_ends_{};
    TimerQueue timers_;
    std::string label_;
};

}  // namespace skyloom
