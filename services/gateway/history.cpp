#include "services/gateway/history.h"

#include <cstring>

namespace skyloom::gateway {

namespace {

/// Makes room for `more` items in a queue that starts at `first`. The room grows by quarters, not by doubling,
/// since most of a login's memory is here.
template <typename T>
void make_room(std::vector<T>& items, std::size_t& first, std::size_t more) {
    if (items.size() + more <= items.capacity()) return;
    items.erase(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(first));
    first = 0;
    const std::size_t needed = items.size() + more;
    if (needed + needed / 8 > items.capacity()) items.reserve(needed + needed / 4);
}

/// An entry of a `ReplyHistory` is an id, a size and that many bytes.
using ReplySize = std::uint32_t;
constexpr std::size_t head_size = sizeof(std::int64_t) + sizeof(ReplySize);

}  // namespace

std::int64_t PushHistory::add(PushBody body) {
    make_room(bodies_, first_, 1);
    bytes_ += body->size();
    bodies_.push_back(std::move(body));
    while (count() > max_count || bytes_ > max_bytes) forget_first();
    return ++last_seq_;
}

void PushHistory::forget_through(std::int64_t seq) {
    while (count() > 0 && last_seq_ - static_cast<std::int64_t>(count()) < seq) forget_first();
    if (count() == 0) {
        bodies_ = std::vector<PushBody>();
        first_ = 0;
    }
}

std::optional<std::span<const PushBody>> PushHistory::after(std::int64_t seq) const {
    if (seq > last_seq_ || seq < last_seq_ - static_cast<std::int64_t>(count())) return std::nullopt;
    return std::span(bodies_).last(static_cast<std::size_t>(last_seq_ - seq));
}

void PushHistory::forget_first() {
    bytes_ -= bodies_[first_]->size();
    bodies_[first_++].reset();
}

void ReplyHistory::add(std::int64_t id, std::string_view reply) {
    const std::size_t needed = head_size + reply.size();
    if (needed > max_bytes) return;
    while (count_ == max_count || entries_.size() - first_ + needed > max_bytes) forget_first();
    make_room(entries_, first_, needed);
    entries_.resize(entries_.size() + needed);
    char* entry = entries_.data() + entries_.size() - needed;
    const auto size = static_cast<ReplySize>(reply.size());
    std::memcpy(entry, &id, sizeof id);
    std::memcpy(entry + sizeof id, &size, sizeof size);
    reply.copy(entry + head_size, size);
    ++count_;
}

void ReplyHistory::forget_through(std::int64_t id) {
    while (count_ > 0 && entry_at(first_).id <= id) forget_first();
    if (count_ == 0) *this = {};
}

std::optional<std::string_view> ReplyHistory::find(std::int64_t id) const {
    for (std::size_t offset = first_; offset < entries_.size();) {
        const Entry entry = entry_at(offset);
        if (entry.id == id) return entry.reply;
        offset = entry.next;
    }
    return std::nullopt;
}

ReplyHistory::Entry ReplyHistory::entry_at(std::size_t offset) const {
    const char* entry = entries_.data() + offset;
    std::int64_t id = 0;
    ReplySize size = 0;
    std::memcpy(&id, entry, sizeof id);
    std::memcpy(&size, entry + sizeof id, sizeof size);
    return {id, {entry + head_size, size}, offset + head_size + size};
}

void ReplyHistory::forget_first() {
    first_ = entry_at(first_).next;
    --count_;
}

}  // namespace skyloom::gateway
