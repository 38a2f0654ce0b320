#include "services/gateway/history.h"

#include "services/wire/value.h"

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

}  // namespace

std::int64_t PushHistory::add(PushBody body, Bound bound) {
    make_room(bodies_, first_, 1);
    bytes_ += body->size();
    bodies_.push_back(std::move(body));
    while (count() > bound.count || bytes_ > bound.bytes) forget_first();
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

void ReplyHistory::add(Reply reply, Bound bound) {
    if (reply.bytes.size() > bound.bytes) return;
    while (count_ >= bound.count || bytes_ + reply.bytes.size() > bound.bytes) forget_first();
    std::string head;
    wire::ValueWriter(head).integer(reply.id).integer(reply.is_result ? std::ssize(reply.bytes)
                                                                      : ~std::ssize(reply.bytes));
    make_room(entries_, first_, head.size() + reply.bytes.size());
    entries_.insert(entries_.end(), head.begin(), head.end());
    entries_.insert(entries_.end(), reply.bytes.begin(), reply.bytes.end());
    ++count_;
    bytes_ += reply.bytes.size();
}

void ReplyHistory::forget_through(std::int64_t id) {
    for (std::size_t offset = first_; count_ > 0 && read(offset).id <= id;) forget_first();
    if (count_ == 0) *this = {};
}

std::optional<ReplyHistory::Reply> ReplyHistory::find(std::int64_t id) const {
    for (std::size_t offset = first_; offset < entries_.size();) {
        if (const Reply reply = read(offset); reply.id == id) return reply;
    }
    return std::nullopt;
}

// An entry is an id, a size and that many bytes. The size is inverted for a whole message.
ReplyHistory::Reply ReplyHistory::read(std::size_t& offset) const {
    wire::ValueReader reader({entries_.data() + offset, entries_.size() - offset});
    const std::int64_t id = reader.next().integer;
    const std::int64_t size = reader.next().integer;
    const std::string_view bytes = reader.rest().substr(0, static_cast<std::size_t>(size < 0 ? ~size : size));
    offset = entries_.size() - reader.rest().size() + bytes.size();
    return {id, size >= 0, bytes};
}

void ReplyHistory::forget_first() {
    bytes_ -= read(first_).bytes.size();
    --count_;
}

}  // namespace skyloom::gateway
