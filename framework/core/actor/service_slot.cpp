#include "framework/core/actor/service_slot.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "framework/core/actor/node.h"
#include "framework/core/actor/packed.h"
#include "framework/core/actor/registry.h"
#include "framework/core/log/message_log.h"
#include "framework/core/memory/heap.h"

namespace skyloom {

namespace {

constexpr std::size_t notable_turn_bytes = std::size_t{16} << 10U;

/// A message was written on another core, and the cache misses take as long as handling it.
void prefetch(const Message* message) {
    constexpr std::uintptr_t line = 64;
    for (std::uintptr_t at = 0; at < 3 * line; at += line) {
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(message) + at), 1);
    }
}

/// Limits the time of a turn that has no weight, so that services with backlogs cannot starve the others.
class TurnLimit {
public:
    /// Reading the clock costs half as much as a cheap message, so it is done less often as the turn goes on.
    bool is_reached_after(std::size_t messages) const {
        const bool reads_clock = messages < 16 ? std::has_single_bit(messages) : messages % 16 == 0;
        return reads_clock && std::chrono::steady_clock::now() > end_;
    }

private:
    std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + std::chrono::microseconds(250);
};

thread_local Service* current_service = nullptr;

/// Scopes nest, since one service launches another.
class CurrentService {
public:
    explicit CurrentService(Service* service) : outer_(std::exchange(current_service, service)) {}
    CurrentService(const CurrentService&) = delete;
    CurrentService& operator=(const CurrentService&) = delete;
    ~CurrentService() { current_service = outer_; }

private:
    Service* outer_;
};

}  // namespace

Service* Service::current() { return current_service; }

ServiceSlot::ServiceSlot(Node& node) : node_(node) {}

ServiceSlot::~ServiceSlot() = default;

void ServiceSlot::open(Address address, std::unique_ptr<Service> service, std::string label, Caller starter) {
    MessagePtr start = Message::copy(MessageType::start, starter.address, starter.session);
    service_ = std::move(service);
    service_->node_ = &node_;
    service_->slot_ = this;
    service_->address_ = address;
    address_.set(address);
    label_ = std::move(label);
    messages.set(0);
    cpu_time.set({});
    memory.set(0);
    slow.set(false);
    endless.set(false);
    vital.set(false);
    has_default_timeout.set(false);
    last_before_shutdown.set(0);
    wants_message_log.set(false);
    interrupted_message.set(UINT64_MAX);
    overload_ = first_overload;
    tick_base_ends_ = {};
    mailbox.open(address, std::move(start));
}

void ServiceSlot::launch() {
    const CurrentService current(service_.get());
    service_->on_launch();
}

std::string_view ServiceSlot::kind() const {
    constexpr std::string_view lua_host = "snlua ";
    const std::string_view name = std::string_view(label_).substr(label_.starts_with(lua_host) ? lua_host.size() : 0);
    return name.substr(0, name.find_first_of(" \t\r\n\f\v"));
}

void ServiceSlot::run_turn(std::optional<int> weight) {
    const CurrentService current(service_.get());
    const std::size_t length = mailbox.collect();
    if (length > overload_) warn_of_overload(length);
    const int shift = weight.value_or(0);
    const std::size_t batch = shift < 0 ? 1 : std::max<std::size_t>(length >> shift, 1);
    std::optional<TurnLimit> limit;
    if (!weight && batch > 1) limit.emplace();
    std::size_t bytes = 0;
    for (std::size_t handled = 0; handled < batch && mailbox.owner() != Address::none; ++handled) {
        if (limit && limit->is_reached_after(handled)) break;
        MessagePtr message = mailbox.pop();
        if (!message) break;
        if (message->next_in_queue != nullptr) prefetch(message->next_in_queue);
        bytes += message->bytes().size();
        deliver(message);
    }
    if (bytes >= notable_turn_bytes) node_.note_freed_payloads(bytes);
    if (mailbox.owner() == Address::none) finish();
}

ServiceSlot::Turn ServiceSlot::end_turn() {
    if (!service_) {
        node_.registry().remove(*this);
        return Turn::ended;
    }
    if (overload_ != first_overload && mailbox.length() == 0) {
        note_freed(std::exchange(overload_, first_overload) * sizeof(Message));
    }
    return mailbox.go_idle() ? Turn::idle : Turn::more_to_do;
}

void ServiceSlot::deliver(MessagePtr& message) {
    const Caller caller = message->caller();
    const MessageType type = message->type;
    try {
        if (type >= MessageType::start) {
            handle_internal(*message);
            return;
        }
        messages.add(1);
        if (wants_message_log.get() || message_log_) log_message(*message);
        service_->receive(message);
    } catch (const std::exception& error) {
        service_->log(fmt::format("{}: {}", label_, error.what()), LogLevel::error);
        if (type == MessageType::start) service_->exit();
        service_->fail(caller, error.what());
    }
}

void ServiceSlot::handle_internal(const Message& message) {
    if (message.type == MessageType::start) {
        service_->start(message.caller());
    } else if (message.type == MessageType::alarm) {
        expire_timers(Milliseconds(PackReader(message.bytes()).integer()));
    } else if (message.type == MessageType::timer) {
        set_tick(Milliseconds(PackReader(message.bytes()).integer()), message.session);
    } else {
        service_->exit();
    }
}

TimerId ServiceSlot::set_timer(Milliseconds delay, Session session) {
    if (delay > Milliseconds::zero()) {
        return add_timer(std::chrono::ceil<Milliseconds>(node_.clock().now()), delay, session);
    }
    node_.post(address(), Message::copy(MessageType::response, Address::none, session));
    return {.deadline = Milliseconds::min(), .session = session};
}

TimerId ServiceSlot::set_tick(Milliseconds delay, Session session) {
    if (delay <= Milliseconds::zero()) return set_timer(delay, session);
    if (const Nanoseconds now = node_.clock().now(); now >= tick_base_ends_)
        tick_base_ = std::chrono::ceil<Milliseconds>(now);
    return add_timer(tick_base_, delay, session);
}

TimerId ServiceSlot::add_timer(Milliseconds from, Milliseconds delay, Session session) {
    constexpr Milliseconds longest = std::chrono::years(100);
    const auto deadline = from + std::min(delay, longest);
    const TimerId timer = timers_.add(deadline, session);
    if (deadline < alarm_) set_alarm(deadline);
    return timer;
}

// Only the timers that were due when the alarm was queued take its place in the mailbox. Later ones must not overtake
// queued messages, or a busy service would see a time-out before a reply that came in time.
void ServiceSlot::expire_timers(Milliseconds rung_at) {
    MessageQueue due;
    Milliseconds last_due{};
    while (timers_.earliest().value_or(Alarms::never) <= rung_at) {
        last_due = timers_.earliest().value_or(last_due);
        for (const Session session : timers_.take_earliest()) {
            if (session != 0) due.push(*Message::copy(MessageType::response, Address::none, session).release());
        }
    }
    if (!due.empty()) {
        tick_base_ = std::max(tick_base_, last_due);
        tick_base_ends_ = last_due + hundredth - (node_.clock().started_at() + last_due).time_since_epoch() % hundredth;
    }
    mailbox.push_front(due);
    if (alarm_ <= rung_at) alarm_ = Alarms::never;
    set_alarm(timers_.earliest().value_or(Alarms::never));
}

void ServiceSlot::set_alarm(Milliseconds deadline) {
    node_.alarms().move(address(), std::exchange(alarm_, deadline), deadline);
}

void ServiceSlot::log_message(const Message& message) {
    if (!wants_message_log.get()) {
        message_log_.reset();
        return;
    }
    try {
        if (!message_log_) message_log_ = std::make_unique<MessageLog>(*service_);
        message_log_->write(message);
    } catch (const std::exception& error) {
        wants_message_log.set(false);
        service_->log(error.what(), LogLevel::warn);
    }
}

void ServiceSlot::warn_of_overload(std::size_t length) {
    while (overload_ < length) overload_ *= 2;
    service_->log(fmt::format("May overload, message queue length = {} ({})", length, label_), LogLevel::warn);
}

void ServiceSlot::probe() noexcept {
    if (service_) service_->on_probe();
}

void ServiceSlot::note_freed(std::size_t bytes) { node_.note_freed_memory(bytes); }

void ServiceSlot::finish() {
    // A probe may come at any instruction, and must not find a service that is half destroyed.
    const std::unique_ptr<Service> service = std::move(service_);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const EagerRelease eager;
    service->stop();
    mailbox.collect();
    while (const MessagePtr message = mailbox.pop()) service->fail(message->caller(), "the service has ended");
    note_freed(memory.get());
    timers_ = {};
    set_alarm(Alarms::never);
    message_log_.reset();
}

}  // namespace skyloom
