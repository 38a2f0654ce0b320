#pragma once

#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "services/matchmaking/ticket.h"

namespace skyloom::matchmaking {

/// Fills teams with parties, of which it knows only the sizes. It tries every way that could work. One thread.
class Packing {
public:
    struct Party {
        int size, team;
    };

    Packing(const Rules& rules, Budget& budget) : teams_(rules.teams), slots_(rules.team_size), budget_(budget) {}

    /// Whether a party of the size `first` and some of the others, of which `counts` has how many there are by size,
    /// fit into the teams and come to `least` players.
    bool solve(int first, std::span<const int> counts, int least);
    /// After a `solve` that has succeeded. The party `first` leads the list.
    std::span<const Party> parties() const { return solution_; }

    /// How many parties of that size a match can hold.
    int most_of(int size) const { return teams_ * (slots_ / size); }

private:
    bool last_solution_holds(int first, int least) const;
    // `spare` is the number of slots that may yet stay empty.
    bool remainders_allow(int first, int spare);
    bool start_team(int team, int spare);
    bool fill_team(int team, int room, int largest, int spare);
    bool add_and_fill(int size, int team, int room, int largest, int spare);

    int teams_;
    int slots_;
    Budget& budget_;
    /// By size, the parties that are left. It is a string so that it can be hashed.
    std::u16string counts_;
    int players_ = 0;
    std::vector<Party> parties_;
    std::vector<Party> solution_;
    /// By size, the parties in `solution_`, without the first.
    std::u16string solution_counts_;
    int solution_players_ = 0;
    /// Each is `counts_`, with the team that was to be started and the spare slots.
    std::unordered_set<std::u16string> dead_ends_;
};

}  // namespace skyloom::matchmaking
