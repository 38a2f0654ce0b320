#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "framework/core/actor/message.h"
#include "services/cluster/stream.h"

namespace skyloom::cluster {

/// The calls to other nodes that have no answer yet, by the numbers that their frames carry. One thread.
class OpenCalls {
public:
    struct Call {
        Caller caller;
        Address proxy;
        MemberId peer;
        Nanoseconds deadline;
    };

    bool empty() const { return calls_.empty(); }

    /// Returns its number, which is never 0.
    Session add(const Call& call) {
        do {
            last_number_ = last_number_ % INT32_MAX + 1;
        } while (!calls_.try_emplace(last_number_, call).second);
        first_deadline_ = std::min(first_deadline_, call.deadline);
        return last_number_;
    }

    std::optional<Call> take(Session number) {
        const auto entry = calls_.extract(number);
        return entry ? std::optional(entry.mapped()) : std::nullopt;
    }

    std::vector<Call> take_all_to(MemberId peer) {
        return take_if([peer](const Call& call) { return call.peer == peer; });
    }

    std::vector<Call> take_expired(Nanoseconds now) {
        if (now < first_deadline_) return {};
        return take_if([now](const Call& call) { return call.deadline <= now; });
    }

private:
    std::vector<Call> take_if(const auto& is_wanted) {
        std::vector<Call> taken;
        first_deadline_ = Nanoseconds::max();
        std::erase_if(calls_, [&](const auto& each) {
            const Call& call = each.second;
            if (!is_wanted(call)) {
                first_deadline_ = std::min(first_deadline_, call.deadline);
                return false;
            }
            taken.push_back(call);
            return true;
        });
        return taken;
    }

    std::unordered_map<Session, Call> calls_;
    Session last_number_ = 0;
    /// No call has an earlier deadline.
    Nanoseconds first_deadline_ = Nanoseconds::max();
};

}  // namespace skyloom::cluster
