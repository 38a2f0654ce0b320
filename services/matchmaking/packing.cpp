#include "services/matchmaking/packing.h"

#include <algorithm>
#include <functional>

namespace skyloom::matchmaking {

bool Packing::solve(int first, std::span<const int> counts, int least) {
    counts_.assign(slots_ + 1, 0);
    players_ = 0;
    for (int size = 1; size <= slots_; ++size) {
        counts_[size] = static_cast<char16_t>(std::min(counts[size], most_of(size)));
        players_ += size * counts_[size];
    }
    const int spare = teams_ * slots_ - least;
    if (!budget_.spend(slots_) || first + players_ < least) return false;
    if (last_solution_holds(first, least)) return true;
    parties_.assign({{first, 1}});
    if (!remainders_allow(first, spare) || !fill_team(1, slots_ - first, slots_, spare)) return false;

    solution_ = parties_;
    solution_counts_.assign(slots_ + 1, 0);
    solution_players_ = 0;
    for (const Party& party : solution_) {
        ++solution_counts_[party.size];
        solution_players_ += party.size;
    }
    --solution_counts_[first];
    return true;
}

/// A call of `solve` mostly differs from the last by a single party.
bool Packing::last_solution_holds(int first, int least) const {
    return solution_players_ >= least && solution_.front().size == first &&
           std::ranges::equal(solution_counts_, counts_, std::less_equal());
}

/// Pairs and fours cannot fill an odd team, and the search would take long to find that out. Likewise for any divisor.
bool Packing::remainders_allow(int first, int spare) {
    for (int divisor = 2; divisor < slots_; ++divisor) {
        int uneven = first % divisor != 0 ? 1 : 0;
        int size = 1;
        for (; size <= slots_ && uneven < teams_; ++size) uneven += size % divisor != 0 ? counts_[size] : 0;
        if (!budget_.spend(size) || (teams_ - uneven) * (slots_ % divisor) > spare) return false;
    }
    return true;
}

bool Packing::start_team(int team, int spare) {
    if (team > teams_) return true;
    if (players_ < (teams_ - team + 1) * slots_ - spare || !budget_.spend(slots_)) return false;
    int size = slots_;
    while (size > 0 && counts_[size] == 0) --size;
    if (size == 0) return true;

    std::u16string state = counts_ + static_cast<char16_t>(team) + static_cast<char16_t>(spare);
    if (!budget_.spend(2 * slots_) || dead_ends_.contains(state)) return false;
    // Either one of the largest parties starts this team, or none of them plays. If one more party completes its team,
    // then leaving it out gains nothing.
    const bool is_sure = size == slots_ || counts_[slots_ - size] > (2 * size == slots_ ? 1 : 0);
    if (add_and_fill(size, team, slots_, size, spare)) return true;
    if (!is_sure) {
        const char16_t count = counts_[size];
        counts_[size] = 0;
        players_ -= size * count;
        if (start_team(team, spare)) return true;
        counts_[size] = count;
        players_ += size * count;
    }
    if (!budget_.is_spent()) dead_ends_.insert(std::move(state));
    return false;
}

/// Parties join a team from the largest down, so that no set of them is tried twice.
bool Packing::fill_team(int team, int room, int largest, int spare) {
    if (room == 0) return start_team(team + 1, spare);
    // Whatever else would take these slots can change places with a party that fits them exactly.
    if (counts_[room] > 0) return add_and_fill(room, team, room, largest, spare);
    if (!budget_.spend(std::min(room, largest))) return false;
    for (int size = std::min(room, largest); size > 0; --size) {
        if (counts_[size] > 0 && add_and_fill(size, team, room, size, spare)) return true;
    }
    return room <= spare && start_team(team + 1, spare - room);
}

bool Packing::add_and_fill(int size, int team, int room, int largest, int spare) {
    --counts_[size];
    players_ -= size;
    parties_.push_back({size, team});
    if (budget_.spend(1) && fill_team(team, room - size, largest, spare)) return true;
    parties_.pop_back();
    ++counts_[size];
    players_ += size;
    return false;
}

}  // namespace skyloom::matchmaking
