#include "framework/core/scheduler/timer_queue.h"

namespace skyloom {

TimerId TimerQueue::add(Milliseconds deadline, Session session) {
    Bucket& bucket = buckets_[deadline];
    bucket.sessions.push_back(session);
    ++bucket.live;
    return {deadline, static_cast<std::uint32_t>(bucket.sessions.size() - 1), session};
}

bool TimerQueue::cancel(const TimerId& id) {
    const auto found = buckets_.find(id.deadline);
    if (found == buckets_.end()) return false;
    Bucket& bucket = found->second;
    if (id.place >= bucket.sessions.size() || bucket.sessions[id.place] != id.session) return false;
    bucket.sessions[id.place] = 0;
    if (--bucket.live == 0) buckets_.erase(found);
    return true;
}

std::optional<Milliseconds> TimerQueue::earliest() const {
    if (buckets_.empty()) return std::nullopt;
    return buckets_.begin()->first;
}

std::vector<Session> TimerQueue::take_earliest() {
    return std::move(buckets_.extract(buckets_.begin()).mapped().sessions);
}

}  // namespace skyloom
