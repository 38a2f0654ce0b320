#include "services/matchmaking/nearest_search.h"

#include <algorithm>

namespace skyloom::matchmaking {

namespace {

/// A ticket's search gives up after passing over this many whose own windows are too narrow.
constexpr int most_passed_over = 64;

}  // namespace

NearestSearch::Direction::Direction(std::span<const Ticket> tickets, int step)
    : tickets_(tickets), step_(step), smaller_(tickets.size()), past_(tickets.size()) {
    const int count = static_cast<int>(tickets.size());
    for (int place = step > 0 ? count - 1 : 0; holds(place); place -= step) {
        int other = past_[place] = place + step;
        while (holds(other) && tickets[other].size >= tickets[place].size) other = smaller_[other];
        smaller_[place] = other;
    }
}

int NearestSearch::Direction::next(int from, int room) {
    int place = from + step_;
    while (holds(place) && (tickets_[place].match != 0 || tickets_[place].size > room)) {
        if (tickets_[place].size > room) {
            place = smaller_[place];
            continue;
        }
        int& onward = past_[place];
        if (holds(onward) && tickets_[onward].match != 0) onward = past_[onward];
        place = onward;
    }
    return place;
}

std::span<const Member> NearestSearch::gather(int anchor) {
    chosen_.clear();
    free_.assign(rules_.teams, rules_.team_size);
    rating_ = low_ = high_ = tickets_[anchor].rating;
    limit_ = tickets_[anchor].window;
    below_ = above_ = anchor;
    take(anchor);
    for (int passed_over = 0; passed_over < most_passed_over;) {
        const std::optional<int> place = nearest();
        if (!place) break;
        const Ticket& ticket = tickets_[*place];
        if (spread_with(ticket) <= ticket.window) {
            take(*place);
        } else {
            ++passed_over;
        }
    }
    return chosen_;
}

double NearestSearch::spread_with(const Ticket& ticket) const {
    return std::max(high_, ticket.rating) - std::min(low_, ticket.rating);
}

std::optional<int> NearestSearch::nearest() {
    const int room = std::ranges::max(free_);
    if (room == 0) return std::nullopt;
    const int lower = down_.next(below_, room);
    const int higher = up_.next(above_, room);
    // What has been jumped over stays out of reach, since room only shrinks.
    below_ = lower + 1;
    above_ = higher - 1;
    const auto fits = [&](int place) { return up_.holds(place) && spread_with(tickets_[place]) <= limit_; };
    if (fits(lower) && !(fits(higher) && tickets_[higher].rating - rating_ < rating_ - tickets_[lower].rating)) {
        return below_ = lower;
    }
    return fits(higher) ? std::optional(above_ = higher) : std::nullopt;
}

/// The party joins the fullest team that it fits, which leaves the most room for a large one.
void NearestSearch::take(int place) {
    const Ticket& ticket = tickets_[place];
    const auto team = std::ranges::min_element(
        free_, {}, [&](int slots) { return slots >= ticket.size ? slots : rules_.team_size + 1; });
    *team -= ticket.size;
    chosen_.push_back({place, static_cast<int>(team - free_.begin()) + 1});
    low_ = std::min(low_, ticket.rating);
    high_ = std::max(high_, ticket.rating);
    limit_ = std::min(limit_, ticket.window);
}

}  // namespace skyloom::matchmaking
