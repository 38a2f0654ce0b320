#include "services/matchmaking/search.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "framework/lua/binding.h"

namespace skyloom::matchmaking {

namespace {

/// A ticket's search gives up after passing over this many whose own windows are too narrow.
constexpr int most_passed_over = 64;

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

/// Walks the tickets in one direction, and jumps over those that are matched or too large.
class Direction {
public:
    Direction(std::span<const Ticket> tickets, int step)
        : tickets_(tickets), step_(step), smaller_(tickets.size()), past_(tickets.size()) {
        const int count = static_cast<int>(tickets.size());
        for (int place = step > 0 ? count - 1 : 0; holds(place); place -= step) {
            int other = past_[place] = place + step;
            while (holds(other) && tickets[other].size >= tickets[place].size) other = smaller_[other];
            smaller_[place] = other;
        }
    }

    /// The next place behind `from` with an unmatched party of at most `room`, or one that is beyond the end.
    int next(int from, int room) {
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

    bool holds(int place) const { return place >= 0 && place < std::ssize(tickets_); }

private:
    std::span<const Ticket> tickets_;
    int step_;
    /// For each place, the nearest with a smaller party.
    std::vector<int> smaller_;
    /// For a matched place, one up to which all are matched.
    std::vector<int> past_;
};

/// One pass over tickets that are in order of rating. Each ticket's window must hold its match's whole spread.
class Search {
public:
    Search(std::span<Ticket> tickets, const Rules& rules)
        : tickets_(tickets), rules_(rules), down_(tickets, -1), up_(tickets, 1) {}

    /// Gathers those nearest to `anchor` in rating, and makes them a match if they come to `least` players.
    void gather(int anchor, int least) {
        if (tickets_[anchor].match != 0) return;
        chosen_.clear();
        free_.assign(rules_.teams, rules_.team_size);
        rating_ = low_ = high_ = tickets_[anchor].rating;
        limit_ = tickets_[anchor].window;
        below_ = above_ = anchor;
        int players = take(anchor);
        for (int passed_over = 0; passed_over < most_passed_over;) {
            const std::optional<int> place = nearest();
            if (!place) break;
            const Ticket& ticket = tickets_[*place];
            if (spread_with(ticket) <= ticket.window) {
                players += take(*place);
            } else {
                ++passed_over;
            }
        }
        if (players < least) return;
        ++matches_;
        for (const int place : chosen_) tickets_[place].match = matches_;
    }

private:
    double spread_with(const Ticket& ticket) const {
        return std::max(high_, ticket.rating) - std::min(low_, ticket.rating);
    }

    std::optional<int> nearest() {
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

    /// The party joins the fullest team that it fits, which leaves the most room for a large one. Gives its size.
    int take(int place) {
        Ticket& ticket = tickets_[place];
        const auto team = std::ranges::min_element(
            free_, {}, [&](int seats) { return seats >= ticket.size ? seats : rules_.team_size + 1; });
        *team -= ticket.size;
        ticket.team = static_cast<int>(team - free_.begin()) + 1;
        chosen_.push_back(place);
        low_ = std::min(low_, ticket.rating);
        high_ = std::max(high_, ticket.rating);
        limit_ = std::min(limit_, ticket.window);
        return ticket.size;
    }

    std::span<Ticket> tickets_;
    Rules rules_;
    Direction down_, up_;
    int matches_ = 0;

    // The match being gathered.
    std::vector<int> chosen_;
    std::vector<int> free_;
    double rating_ = 0, low_ = 0, high_ = 0, limit_ = 0;
    int below_ = 0, above_ = 0;
};

void find_matches(std::vector<Ticket>& tickets, const Rules& rules) {
    std::ranges::sort(tickets, {}, [](const Ticket& ticket) { return std::pair(ticket.rating, ticket.number); });
    std::vector<int> by_age(tickets.size());
    std::iota(by_age.begin(), by_age.end(), 0);
    std::ranges::sort(by_age, {}, [&](int place) { return tickets[place].number; });
    Search search(tickets, rules);
    for (const int place : by_age) search.gather(place, rules.teams * rules.team_size);
    for (const int place : by_age) {
        if (tickets[place].waited >= rules.timeout) search.gather(place, rules.min_players);
    }
}

double number_in(lua_State* L, int table, const char* field) {
    lua_getfield(L, table, field);
    const double number = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return number;
}

Ticket read_ticket(lua_State* L, int index, const Rules& rules, double now) {
    lua_rawgeti(L, 1, index);
    const double waited = now - number_in(L, -1, "since");
    Ticket ticket{.rating = number_in(L, -1, "rating"),
                  .waited = waited,
                  .window = std::min(rules.window + rules.widen * waited, rules.max_window),
                  .number = static_cast<std::int64_t>(number_in(L, -1, "number")),
                  .index = index};
    lua_getfield(L, -1, "players");
    ticket.size = static_cast<int>(lua_rawlen(L, -1));
    lua_pop(L, 2);
    return ticket;
}

/// Adds the ticket to its match in the table at index 2, and sets its team.
void file_ticket(lua_State* L, const Ticket& ticket) {
    if (lua_rawgeti(L, 2, ticket.match) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_createtable(L, 2, 0);
        lua_pushvalue(L, -1);
        lua_rawseti(L, 2, ticket.match);
    }
    lua_rawgeti(L, 1, ticket.index);
    lua::push(L, ticket.team);
    lua_setfield(L, -2, "team");
    lua_rawseti(L, -2, static_cast<lua_Integer>(lua_rawlen(L, -2)) + 1);
    lua_pop(L, 1);
}

/// (tickets, rules, now) -> matches
lua::Pushed pass(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    const auto count_of = [L](const char* field) { return static_cast<int>(number_in(L, 2, field)); };
    const Rules rules{count_of("teams"),         count_of("team_size"),    count_of("min_players"),
                      number_in(L, 2, "window"), number_in(L, 2, "widen"), number_in(L, 2, "max_window"),
                      number_in(L, 2, "timeout")};
    const double now = luaL_checknumber(L, 3);
    luaL_argcheck(L, rules.teams > 0, 2, "a mode needs a team");
    lua_settop(L, 1);

    std::vector<Ticket> tickets(lua_rawlen(L, 1));
    const auto read_all = [&] {
        for (int index = 0; index < std::ssize(tickets); ++index)
            tickets[index] = read_ticket(L, index + 1, rules, now);
    };
    lua::protect(L, read_all, 1);
    find_matches(tickets, rules);
    const auto file_all = [&] {
        lua_createtable(L, static_cast<int>(tickets.size()), 0);
        for (const Ticket& ticket : tickets) {
            if (ticket.match != 0) file_ticket(L, ticket);
        }
    };
    lua::protect(L, file_all, 1);
    return {1};
}

constexpr auto functions = std::to_array<luaL_Reg>({{"pass", lua::bind<pass>}});

}  // namespace

std::span<const luaL_Reg> lua_functions() { return functions; }

}  // namespace skyloom::matchmaking
