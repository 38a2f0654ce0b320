#include "framework/core/scheduler/watchdog.h"

#include <algorithm>
#include <utility>

#include "framework/core/actor/node.h"
#include "framework/core/actor/registry.h"
#include "framework/core/actor/shutdown.h"
#include "framework/core/text/error.h"

namespace skyloom {

namespace {

using std::chrono::seconds;
using Seconds = std::chrono::duration<double>;

Milliseconds read_limit(const Settings& settings) {
    return settings.find("handler_timeout") ? settings.seconds("handler_timeout", 0, 0.05, 86400) : Milliseconds::max();
}

}  // namespace

Watchdog::Watchdog(Node& node)
    : node_(node),
      limit_(read_limit(node.settings())),
      interval_(std::min<Milliseconds>(limit_ / 5, seconds(1))),
      limit_for_backlog_(std::max<Milliseconds>(node.shutdown_timeout() / 6, endless_after)) {}

void Watchdog::check(const std::vector<ServiceSlot*>& running) {
    samples_.resize(running.size());
    const bool is_shutting_down = node_.is_shutting_down();
    Address stuck = Address::none;
    for (std::size_t worker = 0; worker < running.size(); ++worker) {
        Sample& last = samples_[worker];
        const ServiceSlot* slot = running[worker];
        const Sample now =
            slot != nullptr ? Sample{slot->address(), slot->messages.get(), slot->inner_handlers.get()} : Sample{};
        if (slot == nullptr || now.service != last.service || now.message != last.message) {
            last = now;
            continue;
        }
        last.seen_for += interval_;
        const bool is_next_handler = std::exchange(last.inner_handlers, now.inner_handlers) != now.inner_handlers;
        if (is_next_handler || slot->interrupted_message.get() == exempt) last.timed_from = last.seen_for;
        if (last.seen_for >= endless_after) stuck = last.service;
        const Milliseconds limit = is_shutting_down ? std::min(limit_, limit_in_shutdown(*slot)) : limit_for(*slot);
        if (last.seen_for - last.timed_from >= limit) {
            interrupt(last);
        } else if (last.seen_for >= last.next_report) {
            report(last);
        } else if (node_.is_alive(last.service)) {
            continue;
        }
        // A service that has been killed cannot end, or fail its callers, until its handler is interrupted.
        node_.executor().probe(last.service);
    }
    node_.set_stuck_service(stuck);
    if (is_shutting_down) interval_ = std::min(interval_, Milliseconds(100));
}

Milliseconds Watchdog::limit_for(const ServiceSlot& slot) const {
    return limit_ == Milliseconds::max() && slot.has_default_timeout.get() ? default_timeout : limit_;
}

// A shutdown hook may need long, so it gets half of the timeout. The other half is for the saves after it.
Milliseconds Watchdog::limit_in_shutdown(const ServiceSlot& slot) const {
    Milliseconds limit = node_.shutdown_timeout() / 2;
    if (interrupted_in_shutdown_.contains(slot.address())) limit = std::min<Milliseconds>(limit, seconds(1));
    if (slot.messages.get() <= slot.last_before_shutdown.get()) limit = std::min(limit, limit_for_backlog_);
    return limit;
}

void Watchdog::report(Sample& sample) {
    sample.next_report *= 2;
    std::string label;
    node_.registry().with(sample.service, [&](ServiceSlot& found) {
        found.endless.set(true);
        label = found.label();
    });
    node_.log(sample.service,
              fmt::format("{} may be in an endless loop: it has been on one message for {} s", label,
                          sample.seen_for / seconds(1)),
              LogLevel::warn);
}

void Watchdog::interrupt(Sample& sample) {
    sample.timed_from = sample.seen_for;
    std::string_view cause = limit_ == Milliseconds::max() ? R"(the config key "handler_timeout" gives it longer)"
                                                           : R"(the config key "handler_timeout")";
    if (node_.is_shutting_down()) {
        cause = "the node is shutting down";
        // What the handler has half done is about to be saved.
        fail_shutdown(node_);
        interrupted_in_shutdown_.insert(sample.service);
        limit_for_backlog_ = std::max(limit_for_backlog_ / 2, Milliseconds(200));
    }
    std::string label;
    node_.registry().with(sample.service, [&](ServiceSlot& found) {
        found.interrupted_message.set(sample.message);
        label = found.label();
    });
    node_.log(sample.service,
              fmt::format("{} is interrupted: it has been on one message for {} s ({})", label,
                          Seconds(sample.seen_for).count(), cause),
              LogLevel::warn);
}

}  // namespace skyloom
