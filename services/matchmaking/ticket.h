#pragma once

#include <cstdint>

namespace skyloom::matchmaking {

struct Rules {
    int teams, team_size, min_players;
    double window, widen, max_window, timeout;
};

struct Ticket {
    double rating, waited, window;
    std::int64_t number;
    int size;
    /// In the Lua list.
    int index;
    /// Both count from 1, once it has a match.
    int match, team;
};

/// A ticket, by its place in the order of rating, and the team that it is to play in.
struct Member {
    int place, team;
};

/// The steps that a pass may still spend on exact searches. Filling teams is bin packing, so some queues have no quick
/// answer. A search that runs out finds nothing.
class Budget {
public:
    void add(std::int64_t steps) { left_ += steps; }
    /// False if there were not so many left.
    bool spend(std::int64_t steps) { return (left_ -= steps) >= 0; }
    bool is_spent() const { return left_ < 0; }
    std::int64_t left() const { return left_; }

private:
    std::int64_t left_ = 0;
};

}  // namespace skyloom::matchmaking
