#include "services/matchmaking/search.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "framework/lua/binding/binding.h"
#include "services/matchmaking/exact_search.h"
#include "services/matchmaking/nearest_search.h"

namespace skyloom::matchmaking {

namespace {

/// What exact searches may spend in a pass, and what each ticket's turn adds to that. A step is about ten nanoseconds.
constexpr std::int64_t steps_for_a_pass = 2'000'000;
constexpr std::int64_t steps_for_a_ticket = 200;
/// An exact search needs this many to start. Otherwise each would use up its own ticket's steps, and none would finish.
constexpr std::int64_t steps_to_begin = 20'000;

/// Gives tickets their matches, each in its turn. They are in order of rating. One thread.
class Round {
public:
    Round(std::span<Ticket> tickets, const Rules& rules, int& matches)
        : tickets_(tickets), rules_(rules), matches_(matches), nearest_(tickets, rules) {
        budget_.add(steps_for_a_pass);
    }

    /// Makes the largest match that has `anchor`, if there is one of `least` to `most` players.
    void serve(int anchor, int least, int most) {
        budget_.add(steps_for_a_ticket);
        if (tickets_[anchor].match != 0) return;
        std::span<const Member> best = nearest_.gather(anchor);
        std::vector<Member> found;
        const bool can_search = budget_.left() >= steps_to_begin;
        while (can_search && players_in(best) < most) {
            if (!exact_) exact_.emplace(tickets_, rules_, budget_);
            std::vector<Member> larger = exact_->find(anchor, std::max(least, players_in(best) + 1));
            if (larger.empty()) break;
            found = std::move(larger);
            best = found;
        }
        if (players_in(best) < least) {
            if (can_search && exact_) exact_->drop(anchor);
            return;
        }
        ++matches_;
        for (const Member& member : best) {
            tickets_[member.place].match = matches_;
            tickets_[member.place].team = member.team;
        }
    }

private:
    int players_in(std::span<const Member> members) const {
        int players = 0;
        for (const Member& member : members) players += tickets_[member.place].size;
        return players;
    }

    std::span<Ticket> tickets_;
    Rules rules_;
    int& matches_;
    Budget budget_;
    NearestSearch nearest_;
    std::optional<ExactSearch> exact_;
};

void find_matches(std::vector<Ticket>& tickets, const Rules& rules) {
    std::ranges::sort(tickets, {}, [](const Ticket& ticket) { return std::pair(ticket.rating, ticket.number); });
    std::vector<int> by_age(tickets.size());
    std::iota(by_age.begin(), by_age.end(), 0);
    std::ranges::sort(by_age, {}, [&](int place) { return tickets[place].number; });
    const int full = rules.teams * rules.team_size;
    int matches = 0;
    Round for_all(tickets, rules, matches);
    for (const int place : by_age) for_all.serve(place, full, full);

    std::erase_if(by_age, [&](int place) { return tickets[place].waited < rules.timeout; });
    if (by_age.empty() || rules.min_players == full) return;
    Round at_timeout(tickets, rules, matches);
    for (const int place : by_age) at_timeout.serve(place, rules.min_players, full - 1);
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
    if (ticket.size < 1 || ticket.size > rules.team_size) luaL_error(L, "a party of %d fits no team", ticket.size);
    return ticket;
}

/// Adds the ticket to its match in the table at index 2, and sets its team.
void add_to_match(lua_State* L, const Ticket& ticket) {
    if (lua_rawgeti(L, 2, ticket.match) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_createtable(L, 2, 0);
        lua_pushvalue(L, -1);
        lua_rawseti(L, 2, ticket.match);
    }
    lua_rawgeti(L, 1, ticket.index);
    lua::set_field(L, "team", ticket.team);
    lua_rawseti(L, -2, static_cast<lua_Integer>(lua_rawlen(L, -2)) + 1);
    lua_pop(L, 1);
}

lua::Pushed pass(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    const auto count_of = [L](const char* field) { return static_cast<int>(number_in(L, 2, field)); };
    const Rules rules{count_of("teams"),         count_of("team_size"),    count_of("min_players"),
                      number_in(L, 2, "window"), number_in(L, 2, "widen"), number_in(L, 2, "max_window"),
                      number_in(L, 2, "timeout")};
    const double now = luaL_checknumber(L, 3);
    luaL_argcheck(L, rules.teams > 0 && rules.team_size > 0, 2, "a mode needs a team");
    lua_settop(L, 1);

    std::vector<Ticket> tickets(lua_rawlen(L, 1));
    const auto read_all = [&] {
        for (int index = 0; index < std::ssize(tickets); ++index)
            tickets[index] = read_ticket(L, index + 1, rules, now);
    };
    lua::protect(L, read_all, 1);
    find_matches(tickets, rules);
    const auto write_all = [&] {
        lua_createtable(L, static_cast<int>(tickets.size()), 0);
        for (const Ticket& ticket : tickets) {
            if (ticket.match != 0) add_to_match(L, ticket);
        }
    };
    lua::protect(L, write_all, 1);
    return {1};
}

constexpr auto functions = std::to_array<luaL_Reg>({{"pass", lua::bind<pass>}});

}  // namespace

std::span<const luaL_Reg> lua_functions() { return functions; }

}  // namespace skyloom::matchmaking
