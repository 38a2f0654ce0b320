#pragma once

#include <optional>
#include <span>
#include <vector>

#include "services/matchmaking/ticket.h"

namespace skyloom::matchmaking {

/// Gathers those who are nearest to a ticket in rating, and never backtracks. That is quick and finds most
/// matches. The tickets are in order of rating. One thread.
class NearestSearch {
public:
    /// `tickets` may gain matches between two calls.
    NearestSearch(std::span<const Ticket> tickets, const Rules& rules)
        : tickets_(tickets), rules_(rules), down_(tickets, -1), up_(tickets, 1) {}

    /// `anchor` and as many others as fit the teams and each other's windows. Valid until the next call.
    std::span<const Member> gather(int anchor);

private:
    /// Walks the tickets in one direction, and jumps over those that are matched or too large.
    class Direction {
    public:
        Direction(std::span<const Ticket> tickets, int step);

        /// The next place after `from` with an unmatched party of at most `room`, or one that is beyond the end.
        int next(int from, int room);
        bool holds(int place) const { return place >= 0 && place < std::ssize(tickets_); }

    private:
        std::span<const Ticket> tickets_;
        int step_;
        /// For each place, the nearest with a smaller party.
        std::vector<int> smaller_;
        /// For a matched place, a place up to which all are matched.
        std::vector<int> past_;
    };

    double spread_with(const Ticket& ticket) const;
    std::optional<int> nearest();
    void take(int place);

    std::span<const Ticket> tickets_;
    Rules rules_;
    Direction down_, up_;

    // The match being gathered.
    std::vector<Member> chosen_;
    std::vector<int> free_;
    double rating_ = 0, low_ = 0, high_ = 0, limit_ = 0;
    int below_ = 0, above_ = 0;
};

}  // namespace skyloom::matchmaking
