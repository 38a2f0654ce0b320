#pragma once

#include <limits>
#include <vector>

#include "framework/core/actor/address.h"

namespace skyloom {

/// What a service is waiting for, by session. A session's low bits index the table, and a number whose entry is taken
/// is skipped. So look-ups never probe, and no session in use is reissued when the numbers wrap. One thread at a time.
template <typename T>
class SessionTable {
public:
    explicit SessionTable(Session last = 0) : last_(last) {}

    /// A number that nothing here waits for.
    Session next() {
        do {
            last_ = last_ == std::numeric_limits<Session>::max() ? 1 : last_ + 1;
        } while (entry(last_).session != 0);
        return last_;
    }

    Session add(T value) {
        if (count_ * 2 >= entries_.size()) resize(entries_.size() * 2);
        const Session session = next();
        entry(session) = {session, value};
        ++count_;
        return session;
    }

    /// Valid until the next `add` or `shrink`. Null if nothing waits for it.
    T* find(Session session) {
        Entry& found = entry(session);
        return found.session == session && session != 0 ? &found.value : nullptr;
    }

    /// The session must be here.
    void remove(Session session) {
        entry(session) = {};
        --count_;
    }

    /// `visit(session, value)` may remove, and may not add.
    void for_each(auto&& visit) const {
        for (const Entry each : entries_) {
            if (each.session != 0) visit(each.session, each.value);
        }
    }

    std::size_t size() const { return count_; }
    std::size_t capacity() const { return entries_.size(); }

    /// Shrinks the table after a peak, as far as the remaining sessions do not collide.
    void shrink() {
        while (entries_.size() > first_size && count_ * 4 < entries_.size() && resize(entries_.size() / 2)) {
        }
    }

private:
    static constexpr std::size_t first_size = 4;

    struct Entry {
        Session session = 0;
        T value{};
    };

    Entry& entry(Session session) { return entries_[static_cast<std::size_t>(session) & (entries_.size() - 1)]; }

    bool resize(std::size_t size) {
        std::vector<Entry> resized(size);
        for (const Entry& each : entries_) {
            if (each.session == 0) continue;
            Entry& place = resized[static_cast<std::size_t>(each.session) & (size - 1)];
            if (place.session != 0) return false;
            place = each;
        }
        entries_ = std::move(resized);
        return true;
    }

    std::vector<Entry> entries_ = std::vector<Entry>(first_size);
    std::size_t count_ = 0;
    Session last_;
};

}  // namespace skyloom
