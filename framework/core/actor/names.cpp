#include "framework/core/actor/names.h"

#include <fmt/core.h>

#include "framework/core/actor/node.h"

namespace skyloom {

bool Names::add(std::string_view name, Address owner) {
    const std::lock_guard lock(mutex_);
    // `Node::kill` closes the mailbox before it takes this lock, so no name is left on a service that has ended.
    if (!node_.is_alive(owner) || find_living(name) != Address::none) return false;
    owners_.insert_or_assign(std::string(name), owner);
    by_owner_[owner].emplace_back(name);
    if (const auto found = waiting_.find(name); found != waiting_.end()) {
        for (MessagePtr& message : found->second.messages) {
            if (!node_.post(owner, message)) node_.fail(owner, message->caller(), "the service has ended");
        }
        waiting_.erase(found);
    }
    return true;
}

Address Names::find(std::string_view name) const {
    const std::lock_guard lock(mutex_);
    return find_living(name);
}

Address Names::find_living(std::string_view name) const {
    const auto found = owners_.find(name);
    return found != owners_.end() && node_.is_alive(found->second) ? found->second : Address::none;
}

std::optional<Address> Names::post(std::string_view name, MessagePtr& message) {
    const std::lock_guard lock(mutex_);
    if (const Address owner = find_living(name); node_.post(owner, message)) return owner;
    if (name.empty() || name.starts_with('.') || owners_.contains(name) || ended_.contains(name)) return std::nullopt;
    const auto [entry, is_new] = waiting_.try_emplace(std::string(name));
    if (is_new) entry->second.since = node_.clock().now();
    entry->second.messages.push_back(std::move(message));
    return Address::none;
}

void Names::fail_waiting(std::string_view name, Address caller) {
    const std::lock_guard lock(mutex_);
    const auto found = waiting_.find(name);
    if (found == waiting_.end()) return;
    std::erase_if(found->second.messages, [&](const MessagePtr& message) {
        return message->source == caller &&
               node_.fail(Address::none, message->caller(), "the service has been reported down");
    });
    if (found->second.messages.empty()) waiting_.erase(found);
}

void Names::remove_all(Address owner) {
    const std::lock_guard lock(mutex_);
    const auto names = by_owner_.extract(owner);
    if (!names) return;
    constexpr std::size_t most_remembered = 100'000;
    if (ended_.size() >= most_remembered) ended_.clear();
    for (const std::string& name : names.mapped()) {
        const auto found = owners_.find(name);
        if (found != owners_.end() && found->second == owner) owners_.erase(found);
        if (!name.starts_with('.')) ended_.insert(name);
    }
}

void Names::report_overdue() {
    const std::lock_guard lock(mutex_);
    for (auto& [name, waiting] : waiting_) {
        if (waiting.reported || node_.clock().now() - waiting.since < warn_after) continue;
        waiting.reported = true;
        node_.log(waiting.messages.front()->source,
                  fmt::format(R"({} message(s) wait for the name "{}", which no service has registered)",
                              waiting.messages.size(), name),
                  LogLevel::warn);
    }
}

void Names::reset() {
    const std::lock_guard lock(mutex_);
    waiting_.clear();
    ended_.clear();
}

void Names::drop_waiting() {
    const std::lock_guard lock(mutex_);
    waiting_.clear();
}

}  // namespace skyloom
