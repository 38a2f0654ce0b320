#include "services/skynet/shared/store.h"

#include <utility>

namespace skyloom::shared {

DocumentPtr Store::find(std::string_view name) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(name);
    return found != entries_.end() ? found->second.document : nullptr;
}

std::vector<std::string> Store::names() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> names;
    for (const auto& entry : entries_) names.push_back(entry.first);
    return names;
}

bool Store::publish(std::string_view name, DocumentPtr document, bool replaces) {
    std::unique_lock lock(mutex_);
    const auto [entry, is_new] = entries_.try_emplace(std::string(name));
    if (!is_new && !replaces) return false;
    const Entry old = std::exchange(entry->second, {std::move(document), {}});
    if (!entry->second.document) entries_.erase(entry);
    lock.unlock();
    for (const Caller watcher : old.watchers) node_.reply(Address::none, watcher);
    return true;
}

void Store::watch(std::string_view name, const Document* known, Caller watcher) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(name);
    if (found == entries_.end() || found->second.document.get() != known) {
        node_.reply(Address::none, watcher);
        return;
    }
    std::vector<Caller>& watchers = found->second.watchers;
    if (watchers.size() == watchers.capacity()) {
        std::erase_if(watchers, [this](Caller each) { return !node_.is_alive(each.address); });
        watchers.reserve(2 * watchers.size());
    }
    watchers.push_back(watcher);
}

}  // namespace skyloom::shared
