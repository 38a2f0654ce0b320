#include "framework/core/actor/node.h"

#include <algorithm>
#include <cstdio>

#include "framework/core/actor/names.h"
#include "framework/core/actor/packed.h"
#include "framework/core/actor/registry.h"
#include "framework/core/actor/shutdown.h"
#include "framework/core/log/log_line.h"
#include "framework/core/scheduler/alarms.h"
#include "framework/core/text/error.h"

namespace skyloom {

using std::chrono::seconds;

Node::Node(Config config, Clock& clock, Executor& executor)
    : settings_(std::move(config)),
      clock_(clock),
      executor_(executor),
      registry_(std::make_unique<Registry>(*this, static_cast<std::uint8_t>(settings_.integer("harbor", 0, 0, 255)))),
      names_(std::make_unique<Names>(*this)),
      alarms_(std::make_unique<Alarms>(*this)),
      shutdown_timeout_(settings_.seconds("shutdown_timeout", 30, 0.1, 86400)) {
    executor_.start(*this);
}

Node::~Node() {  // NOLINT(bugprone-exception-escape): a node that cannot close terminates either way
    if (!close()) std::terminate();
}

void Node::add_kind(std::string kind, ServiceFactory factory) {
    kinds_.insert_or_assign(std::move(kind), std::move(factory));
}

Address Node::launch(std::string_view kind, std::optional<std::string_view> arguments, Caller starter) {
    const std::string line = arguments ? fmt::format("{} {}", kind, *arguments) : std::string(kind);
    const std::string label = arguments.value_or("").empty() ? std::string(kind) : line;
    if (const auto found = kinds_.find(kind); found != kinds_.end()) {
        return launch(found->second(arguments.value_or("")), label, starter);
    }
    // The kind "*" stands for all others, and is given the whole line.
    if (const auto any = kinds_.find("*"); any != kinds_.end()) return launch(any->second(line), label, starter);
    throw Error(R"(cannot launch "{}": there is no such kind of service)", kind);
}

Address Node::launch(std::unique_ptr<Service> service, std::string label, Caller starter) {
    ServiceSlot& slot = registry_->add(std::move(service), std::move(label), starter);
    const Address address = slot.address();
    if (logger() != Address::none) log(address, "LAUNCH " + slot.label());
    try {
        slot.launch();
    } catch (...) {
        kill(address);
        executor_.schedule(slot);
        throw;
    }
    executor_.schedule(slot);
    return address;
}

bool Node::kill(Address address) {
    ServiceSlot* slot = address == Address::none ? nullptr : registry_->find(address);
    const auto outcome = slot != nullptr ? slot->mailbox.close(address) : Mailbox::Outcome::refused;
    if (outcome == Mailbox::Outcome::refused) return false;
    names_->remove_all(address);
    if (exit_monitor_ != Address::none) post(exit_monitor_, Message::copy(MessageType::client, address, 0));
    if (outcome == Mailbox::Outcome::woke) executor_.schedule(*slot);
    return true;
}

bool Node::is_alive(Address address) const {
    const ServiceSlot* slot = registry_->find(address);
    if (address != Address::none && slot != nullptr && slot->mailbox.owner() == address) return true;
    const RemoteRouter* router = registry_->remote_router();
    return router != nullptr && router->has(address);
}

void Node::set_signal_handler(Address service, std::function<void(int)> handler) {
    const std::lock_guard lock(signals_mutex_);
    signal_handlers_.erase(service);
    if (handler) signal_handlers_.emplace(service, std::move(handler));
}

void Node::signal(Address service, int number) {
    std::unique_lock lock(signals_mutex_);
    const auto found = signal_handlers_.find(service);
    const std::function<void(int)> handler = found != signal_handlers_.end() ? found->second : nullptr;
    lock.unlock();
    if (handler) {
        handler(number);
    } else if (number == 1) {
        double kibibytes = 0;
        if (registry_->with(service, [&](ServiceSlot& slot) { kibibytes = slot.memory.get() / 1024.0; })) {
            log(service, fmt::format("{} uses {:.3f} KiB", to_text(service), kibibytes));
        }
    } else {
        registry_->with(service, [](ServiceSlot& slot) { slot.interrupted_message.set(slot.messages.get()); });
        executor_.probe(service);
    }
}

bool Node::set_tick(Address service, Milliseconds delay, Session session) {
    if (Service* current = Service::current(); current != nullptr && current->address() == service) {
        current->slot().set_tick(delay, session);
        return true;
    }
    const ServiceSlot* slot = registry_->find(service);
    return slot != nullptr && slot->mailbox.owner() == service &&
           post(service,
                Message::copy(MessageType::timer, Address::none, session, PackWriter().integer(delay.count()).bytes()));
}

bool Node::post(Address to, MessagePtr& message, Urgency urgency) {
    MessageQueue one;
    one.push(*message.release());
    if (post(to, one, urgency)) return true;
    message.reset(one.pop());
    return false;
}

bool Node::post(Address to, MessageQueue& messages, Urgency urgency) {
    ServiceSlot* slot = registry_->find(to);
    if (to == Address::none) return false;
    const auto outcome = slot != nullptr ? slot->mailbox.push(to, messages, urgency) : Mailbox::Outcome::refused;
    if (outcome == Mailbox::Outcome::woke) executor_.schedule(*slot);
    if (outcome != Mailbox::Outcome::refused) return true;
    RemoteRouter* router = registry_->remote_router();
    return router != nullptr && router->post(to, messages);
}

bool Node::reply(Address source, Caller caller, std::string_view bytes) {
    return caller.session != 0 &&
           post(caller.address, Message::copy(MessageType::response, source, caller.session, bytes));
}

bool Node::fail(Address source, Caller caller, std::string_view reason) {
    // Once the node is closing every caller is about to end, and would only fill the log with failed calls.
    return caller.session != 0 && !is_closing() &&
           post(caller.address, Message::copy(MessageType::error, source, caller.session, reason));
}

void Node::make_vital(Address service) {
    registry_->with(service, [](ServiceSlot& slot) { slot.vital.set(true); });
}

void Node::set_logger(Address logger) {
    logger_ = logger;
    make_vital(logger);
}

void Node::log(Address source, std::string_view line, LogLevel level) {
    log(source, line, level == LogLevel::info ? nullptr : std::make_unique<LogDetails>(level));
}

void Node::log(Address source, std::string_view line, std::unique_ptr<LogDetails> details) {
    MessagePtr message = Message::copy(MessageType::text, source, 0, line);
    message->receipt = std::move(details);
    if (post(logger(), message)) return;
    std::fputs(fmt::format("[{}] {}\n", to_text(source), as_log_text(line)).c_str(), stderr);
}

bool Node::take_freed_memory() {
    constexpr std::size_t worth_releasing = std::size_t{16} << 20U;
    const std::size_t payloads = freed_payloads_.exchange(0);
    most_freed_payloads_ = std::max(most_freed_payloads_, payloads);
    if (payloads < most_freed_payloads_ / 8) freed_memory_ += std::exchange(most_freed_payloads_, 0);
    // Memory that was freed slowly has been reused by now, so the count restarts either way.
    return freed_memory_.exchange(0) >= worth_releasing;
}

void Node::stop_at(ShutdownStage stage, Address service) {
    const std::lock_guard lock(stops_mutex_);
    // Services that come and go must not pile up here. Sweeping only before the list grows keeps the cost constant.
    if (stops_.size() == stops_.capacity()) {
        std::erase_if(stops_, [&](const auto& stop) { return !is_alive(stop.second); });
        stops_.reserve(stops_.size() * 2);
    }
    stops_.emplace_back(stage, service);
}

bool Node::has_stops() {
    const std::lock_guard lock(stops_mutex_);
    return !stops_.empty();
}

// One at a time, since a stage may start a service that a later stage must stop.
std::optional<Address> Node::take_next_stop() {
    const std::lock_guard lock(stops_mutex_);
    if (stops_.empty()) return std::nullopt;
    const auto next = std::min_element(stops_.rbegin(), stops_.rend(),
                                       [](const auto& one, const auto& other) { return one.first < other.first; });
    const Address service = next->second;
    stops_.erase(std::next(next).base());
    return service;
}

void Node::shut_down(int status) {
    if (shutting_down_.exchange(true)) return;
    if (!has_stops()) return finish(status);
    registry_->for_each(
        [](ServiceSlot& slot) { slot.last_before_shutdown.set(slot.messages.get() + slot.mailbox.length()); });
    try {
        auto stages = std::make_unique<Shutdown>([this] { return take_next_stop(); }, shutdown_timeout_, status);
        make_vital(launch(std::move(stages), "shutdown"));
    } catch (const Error&) {
        finish(status);
    }
}

void Node::finish(int status) {
    int expected = running;
    if (status_.compare_exchange_strong(expected, status)) status_.notify_all();
}

std::optional<int> Node::exit_status() const {
    const int status = status_;
    return status == running ? std::nullopt : std::optional(status);
}

int Node::wait() {
    status_.wait(running);
    return status_;
}

void Node::reset(const Config& config) {
    settings_.reset(config);
    names_->reset();
    stops_.clear();
    exit_monitor_ = Address::none;
    shutting_down_ = false;
    status_ = running;
}

bool Node::is_closing() const { return registry_->closed(); }

bool Node::close() {
    if (closed_) return true;
    registry_->close();
    exit_monitor_ = Address::none;
    const auto all_but_the_logger = [this] {
        std::vector<Address> addresses;
        registry_->for_each([&](const ServiceSlot& slot) {
            if (slot.address() != logger()) addresses.push_back(slot.address());
        });
        return addresses;
    };
    // Waits for as long as services keep ending, so that a large node has the time that it needs.
    const auto wait_until_left = [this](std::size_t wanted, Nanoseconds timeout) {
        for (std::size_t before = registry_->size();; before = registry_->size()) {
            if (executor_.run_until([&] { return registry_->size() <= wanted; }, timeout)) return true;
            if (registry_->size() == before) return false;
        }
    };

    for (const Address address : all_but_the_logger()) kill(address);
    const std::size_t loggers = is_alive(logger()) ? 1 : 0;
    if (!wait_until_left(loggers, Milliseconds(500))) {
        for (const Address address : all_but_the_logger()) executor_.probe(address);
        if (!wait_until_left(loggers, seconds(2))) {
            for (const Address address : all_but_the_logger())
                log(address, "this service is stuck, and is left behind", LogLevel::error);
        }
    }
    const std::size_t stuck = all_but_the_logger().size();
    post(logger(), Message::copy(MessageType::last, Address::none, 0));
    if (!wait_until_left(stuck, seconds(stuck > 0 ? 1 : 30)) || registry_->size() > 0) return false;
    names_->drop_waiting();
    executor_.stop();
    closed_ = true;
    return true;
}

}  // namespace skyloom
