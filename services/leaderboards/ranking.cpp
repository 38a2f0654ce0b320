#include "services/leaderboards/ranking.h"

#include <ext/pb_ds/assoc_container.hpp>
#include <map>

#include "framework/lua/binding/userdata.h"

namespace skyloom::leaderboards {

namespace {

/// What ranks a player: the score, times -1 where high ones lead; then who reached it first; then the id.
using Place = std::tuple<double, std::int64_t, std::int64_t>;

/// Both containers are trees, which never pause to grow. One thread.
struct Ranking {
    struct Entry {
        Place place;
        std::string data;
    };

    double sign = 1;
    std::map<std::int64_t, Entry> entries;
    __gnu_pbds::tree<Place, __gnu_pbds::null_type, std::less<>, __gnu_pbds::rb_tree_tag,
                     __gnu_pbds::tree_order_statistics_node_update>
        order;
};

using Self = lua::Userdata<Ranking>;

lua::Pushed create(lua_State* L, bool high_leads) {
    Self::push(L, [&] { return Ranking{.sign = high_leads ? -1.0 : 1.0}; });
    return {1};
}

bool remove(Self ranking, std::int64_t player) {
    const auto entry = ranking->entries.extract(player);
    return !entry.empty() && ranking->order.erase(entry.mapped().place);
}

void set(Self ranking, std::int64_t player, double score, std::int64_t stamp, std::optional<std::string_view> data) {
    remove(ranking, player);
    const Place place{score * ranking->sign, stamp, player};
    ranking->entries.emplace(player, Ranking::Entry{place, std::string(data.value_or(""))});
    ranking->order.insert(place);
}

/// Returns the rank, the score, the data and the stamp, or nothing.
lua::Pushed find(lua_State* L, Self ranking, std::int64_t player) {
    const auto found = ranking->entries.find(player);
    if (found == ranking->entries.end()) return {0};
    const auto& [place, data] = found->second;
    const auto shown = data.empty() ? std::nullopt : std::optional<std::string_view>(data);
    return {lua::push(L, std::tuple(ranking->order.order_of_key(place) + 1, std::get<0>(place) * ranking->sign, shown,
                                    std::get<1>(place)))};
}

std::optional<std::int64_t> player_at(Self ranking, std::size_t rank) {
    if (rank < 1 || rank > ranking->order.size()) return std::nullopt;
    return std::get<2>(*ranking->order.find_by_order(rank - 1));
}

std::size_t count(Self ranking) { return ranking->entries.size(); }

constexpr auto functions = std::to_array<luaL_Reg>({
    {"create", lua::bind<create>},
    {"set", lua::bind<set>},
    {"remove", lua::bind<remove>},
    {"find", lua::bind<find>},
    {"player_at", lua::bind<player_at>},
    {"count", lua::bind<count>},
});

}  // namespace

std::span<const luaL_Reg> lua_functions() { return functions; }

}  // namespace skyloom::leaderboards
