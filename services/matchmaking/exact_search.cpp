#include "services/matchmaking/exact_search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <tuple>

namespace skyloom::matchmaking {

namespace {

/// Narrower than any window.
constexpr double dropped = -1;

}  // namespace

ExactSearch::ExactSearch(std::span<const Ticket> tickets, const Rules& rules, Budget& budget)
    : tickets_(tickets),
      budget_(budget),
      packing_(rules, budget),
      places_(tickets.size()),
      starts_(rules.team_size + 2),
      leaves_(tickets.size()),
      widest_(2 * std::bit_ceil(tickets.size()), dropped),
      counts_(rules.team_size + 1) {
    for (const Ticket& ticket : tickets) ++starts_[ticket.size + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::vector<int> ends = starts_;
    const std::size_t first_leaf = widest_.size() / 2;
    for (int place = 0; place < std::ssize(tickets); ++place) {
        const int leaf = leaves_[place] = ends[tickets[place].size]++;
        places_[leaf] = place;
        if (tickets[place].match == 0) widest_[first_leaf + leaf] = tickets[place].window;
    }
    for (std::size_t node = first_leaf - 1; node > 0; --node) {
        widest_[node] = std::max(widest_[2 * node], widest_[2 * node + 1]);
    }
}

void ExactSearch::drop(int place) {
    std::size_t node = widest_.size() / 2 + leaves_[place];
    widest_[node] = dropped;
    for (node /= 2; node > 0; node /= 2) widest_[node] = std::max(widest_[2 * node], widest_[2 * node + 1]);
}

/// Returns the first leaf from `leaf` on, in the direction `step`, whose window is at least that wide; or -1.
int ExactSearch::next_leaf(int leaf, int step, double window) const {
    const int first_leaf = static_cast<int>(widest_.size() / 2);
    if (leaf < 0 || leaf >= first_leaf) return -1;
    const int last_child = step > 0 ? 1 : 0;
    int node = first_leaf + leaf;
    while (widest_[node] < window) {
        while (node > 1 && node % 2 == last_child) node /= 2;
        if (node == 1) return -1;
        node += step;
    }
    while (node < first_leaf) {
        node = 2 * node + 1 - last_child;
        if (widest_[node] < window) node += step;
    }
    return node - first_leaf;
}

/// Collects, for each party size and on each side, the nearest tickets with windows that wide, up to a full match.
void ExactSearch::collect(int anchor, double window) {
    const Ticket& own = tickets_[anchor];
    candidates_.assign({anchor});
    for (int size = 1; size < std::ssize(counts_); ++size) {
        const int begin = starts_[size];
        const int end = starts_[size + 1];
        const auto all = places_.begin();
        const int middle = static_cast<int>(std::lower_bound(all + begin, all + end, anchor) - all);
        for (const int step : {-1, 1}) {
            int leaf = step > 0 ? middle : middle - 1;
            for (int wanted = packing_.most_of(size); wanted > 0; leaf += step) {
                leaf = next_leaf(leaf, step, window);
                if (leaf < begin || leaf >= end) break;
                const int place = places_[leaf];
                if (std::abs(tickets_[place].rating - own.rating) > own.window) break;
                if (tickets_[place].match != 0) {
                    drop(place);
                } else if (place != anchor) {
                    candidates_.push_back(place);
                    --wanted;
                }
            }
        }
    }
    budget_.spend(std::ssize(counts_) + std::ssize(candidates_));
}

void ExactSearch::count(int anchor, Range range) {
    std::ranges::fill(counts_, 0);
    for (int at = range.first; at <= range.last; ++at) ++counts_[tickets_[candidates_[at]].size];
    --counts_[tickets_[anchor].size];
}

double ExactSearch::spread_of(Range range) const {
    return tickets_[candidates_[range.last]].rating - tickets_[candidates_[range.first]].rating;
}

/// The candidates with the least spread among which the teams can be filled, if that is within the anchor's window.
std::optional<ExactSearch::Range> ExactSearch::narrowest_range(int anchor, int least) {
    const Ticket& own = tickets_[anchor];
    const int last = static_cast<int>(candidates_.size()) - 1;
    count(anchor, {0, last});
    if (!packing_.solve(own.size, counts_, least)) return std::nullopt;

    std::ranges::sort(candidates_);
    const int middle = static_cast<int>(std::ranges::lower_bound(candidates_, anchor) - candidates_.begin());
    std::optional<Range> best;
    Range range{0, middle};
    count(anchor, range);
    while (range.first <= middle && budget_.spend(1)) {
        const bool is_better = best ? spread_of(range) < spread_of(*best) : spread_of(range) <= own.window;
        if (is_better && !packing_.solve(own.size, counts_, least)) {
            if (range.last == last) break;
            ++counts_[tickets_[candidates_[++range.last]].size];
        } else {
            if (is_better) best = range;
            --counts_[tickets_[candidates_[range.first++]].size];
        }
    }
    return best;
}

/// Chooses, for each party size that the teams need, the tickets nearest to the anchor.
std::vector<Member> ExactSearch::choose(int anchor, Range range, int least) {
    count(anchor, range);
    if (!packing_.solve(tickets_[anchor].size, counts_, least)) return {};
    std::vector<int> nearest(candidates_.begin() + range.first, candidates_.begin() + range.last + 1);
    std::ranges::sort(nearest, {}, [&](int place) {
        const Ticket& ticket = tickets_[place];
        return std::tuple(ticket.size, place != anchor, std::abs(ticket.rating - tickets_[anchor].rating),
                          ticket.number);
    });
    std::vector<Member> members;
    std::ranges::fill(counts_, 0);
    for (const Packing::Party& party : packing_.parties()) {
        const auto of_size =
            std::ranges::lower_bound(nearest, party.size, {}, [&](int place) { return tickets_[place].size; });
        members.push_back({of_size[counts_[party.size]++], party.team});
    }
    return members;
}

std::vector<Member> ExactSearch::find(int anchor, int least) {
    // Find the narrowest match, ignoring the other tickets' windows. A ticket whose window is too narrow for that match
    // fits no other either, so the search is repeated without all such tickets.
    for (double window = 0; !budget_.is_spent();) {
        collect(anchor, window);
        const std::optional<Range> range = narrowest_range(anchor, least);
        if (!range) break;
        window = spread_of(*range);
        std::vector<Member> members = choose(anchor, *range, least);
        const auto fits = [&](const Member& member) { return tickets_[member.place].window >= window; };
        if (std::ranges::all_of(members, fits)) return members;
    }
    return {};
}

}  // namespace skyloom::matchmaking
