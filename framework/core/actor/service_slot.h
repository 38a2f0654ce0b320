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

/// A value that one thread at a time changes, and any may read.
template <typename T>
class Gauge {
public:
    T get() const { return value_.load(std::memory_order_relaxed); }
    void set(T value) { value_.store(value, std::memory_order_relaxed); }
    void add(T amount) { set(get() + amount); }

private:
    std::atomic<T> value_{};
};

/// A service's state in the node, and the code that runs its turns. Slots are reused but never freed while the node
/// lives, so senders need no reference count. Only the mailbox's reader may call it, unless a member says otherwise.
class alignas(64) ServiceSlot : public QueueLink<ServiceSlot> {
public:
    enum class Turn { idle, more_to_do, ended };

    static constexpr Milliseconds hundredth{10};

    explicit ServiceSlot(Node& node);
    ~ServiceSlot();

    void open(Address address, std::unique_ptr<Service> service, std::string label, Caller starter);
    /// Calls `Service::on_launch`. Before the slot is first scheduled.
    void launch();

    /// Handles a batch: one message for weight -1, else the mailbox's length >> weight, and at least one.
    /// With no weight it is the whole mailbox, or as much as a short time allows. The caller then calls `end_turn`.
    void run_turn(std::optional<int> weight);
    /// After `idle` or `ended`, the caller must not touch the slot.
    Turn end_turn();

    TimerId set_timer(Milliseconds delay, Session session);
    /// The same, but within the hundredth of a second in which a timer came due, the delay counts from that timer's
    /// deadline. So a loop of timers does not drift, and none is early by a clock that shows hundredths.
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
    /// Its last timed turn was long, so work that is queued after its next turn should go to another worker.
    Gauge<bool> slow;
    /// Set by the watchdog.
    Gauge<bool> endless;
    /// It reports on the node or ends it, so it runs even while every worker is stuck.
    Gauge<bool> vital;
    /// How many messages it had received, handled or not, when the shutdown began.
    Gauge<std::uint64_t> last_before_shutdown;
    Gauge<bool> wants_message_log;
    /// When `messages` equals this, the running handler is to be interrupted.
    Gauge<std::uint64_t> interrupted_message;
    /// Its handlers are interrupted even without the config key `handler_timeout`.
    Gauge<bool> has_default_timeout;
    /// Counts the handlers that began within a message. The watchdog times each from its own start.
    Gauge<std::uint32_t> inner_handlers;
    /// On the steady clock; kept only with `profile`.
    Gauge<Nanoseconds> turn_began;

    /// Any thread, while the registry holds the slot.
    const std::string& label() const { return label_; }
    Address address() const { return address_.get(); }
    /// A Lua service's file or a C++ service's name, without the arguments, which may be secret or from a client.
    std::string_view kind() const;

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
    /// What `set_tick` counts from. It never goes back, so ticks of equal length fire in the order they were set.
    Milliseconds tick_base_{};
    /// The end of the hundredth in which a timer last came due.
    Nanoseconds tick_base_ends_{};
    TimerQueue timers_;
    std::string label_;
};

}  // namespace skyloom
