#pragma once

#include <optional>

#include "services/matchmaking/packing.h"

namespace skyloom::matchmaking {

/// Finds a match for a ticket if there is any, among tickets that are in order of rating. One thread.
class ExactSearch {
public:
    /// `tickets` may gain matches between two calls.
    ExactSearch(std::span<const Ticket> tickets, const Rules& rules, Budget& budget);

    /// The members of the match with the least spread that has `anchor` and at least `least` players; or none.
    std::vector<Member> find(int anchor, int least);
    /// Keeps a ticket out of later searches.
    void drop(int place);

private:
    /// Of `candidates_`, with both ends included.
    struct Range {
        int first, last;
    };

    int next_leaf(int leaf, int step, double window) const;
    void collect(int anchor, double window);
    std::optional<Range> narrowest_range(int anchor, int least);
    std::vector<Member> choose(int anchor, Range range, int least);
    void count(int anchor, Range range);
    double spread_of(Range range) const;

    std::span<const Ticket> tickets_;
    Budget& budget_;
    Packing packing_;

    /// The places of the tickets, by size of party and then by rating. Those of a size begin at `starts_[size]`.
    std::vector<int> places_;
    std::vector<int> starts_;
    /// By place, the index in `places_`.
    std::vector<int> leaves_;
    /// A binary tree over `places_`, with its root at 1: the widest window under each node.
    std::vector<double> widest_;

    /// The places of those that the match is chosen from, in order, with the anchor.
    std::vector<int> candidates_;
    /// By size, the parties in a range, without the anchor.
    std::vector<int> counts_;
};

}  // namespace skyloom::matchmaking
