// sync/world.d.lua describes these functions, including the arguments that they read from the Lua stack.
#include "services/rooms/rooms.h"

#include <cmath>

#include "framework/core/actor/service.h"
#include "framework/lua/binding/userdata.h"
#include "framework/lua/loading/runtime.h"
#include "services/gateway/gateway.h"
#include "services/gateway/login_table.h"
#include "services/rooms/sync/world.h"
#include "services/wire/lua_value.h"
#include "services/wire/value.h"

namespace skyloom::rooms {

namespace {

using wire::PlayerId;
using Logins = lua::Context<gateway::LoginTable>;
using Handle = lua::Userdata<World>;

/// A room's players. Frame bodies for those on other nodes are collected; their own nodes add the heads.
class Players final : public Audience {
public:
    /// The table at `streams`, if there is one, has the stream of each player on another node, or 0.
    Players(gateway::LoginTable& logins, Address room, std::int64_t window, lua_State* L, int streams)
        : logins_(logins), room_(room), window_(window), lua_(L), streams_(lua_istable(L, streams) ? streams : 0) {}

    /// Pushes a list in which players alternate with their frames' bodies, or nil.
    void push_remote_frames() const {
        if (remote_frames_.empty()) return lua_pushnil(lua_);
        lua::protect(lua_, [this] {
            lua_createtable(lua_, static_cast<int>(2 * remote_frames_.size()), 0);
            lua_Integer count = 0;
            for (const auto& [player, frame] : remote_frames_) {
                lua::push(lua_, player), lua_rawseti(lua_, -2, ++count);
                lua::push(lua_, std::string_view(frame)), lua_rawseti(lua_, -2, ++count);
            }
        });
    }

    std::optional<gateway::FramePermit> next_frame(std::int64_t player) override {
        player_ = player;
        if (streams_ != 0) {
            const bool is_remote = lua_rawgeti(lua_, streams_, player) != LUA_TNIL;
            const std::int64_t stream = lua_tointeger(lua_, -1);
            lua_pop(lua_, 1);
            login_.reset();
            if (is_remote) return stream != 0 ? std::optional(gateway::FramePermit{0, stream}) : std::nullopt;
        }
        login_ = logins_.find(static_cast<PlayerId>(player));
        return login_ ? login_->room_link().next_frame(room_, window_) : std::nullopt;
    }

    void send_frame(gateway::FramePermit turn, std::string_view head, std::string_view body) override {
        if (login_) return login_->room_link().send_frame(turn, head, body);
        remote_frames_.emplace_back(player_, body);
    }

private:
    gateway::LoginTable& logins_;
    Address room_;
    std::int64_t window_;
    lua_State* lua_;
    int streams_;
    std::int64_t player_ = 0;
    std::shared_ptr<gateway::Login> login_;
    std::vector<std::pair<std::int64_t, std::string>> remote_frames_;
};

lua::Pushed create(lua_State* L, std::string_view room, double cell_size) {
    Handle::push(L, [&] { return World(std::string(room), cell_size); });
    return {1};
}

void place(lua_State* L, Handle world, std::int64_t id) { world->place(id, PositionReader(L).point_of(3)); }

void locate(lua_State* L, Handle world) {
    if (!lua_istable(L, 2)) throw Error("room.entities must stay a table");
    world->locate(L, 2, PositionReader(L));
}

lua::Pushed near(lua_State* L, Handle world, double x, double y, double radius) {
    constexpr int entities = 5;
    luaL_checktype(L, entities, LUA_TTABLE);
    if (!std::isfinite(x) || !std::isfinite(y) || std::isnan(radius) || radius < 0) {
        throw Error("room:near takes a finite point and a radius of 0 or more, not {}, {} and {}", x, y, radius);
    }
    const PositionReader positions(L);
    lua_newtable(L);
    const int found = lua_gettop(L);
    lua_Integer count = 0;
    for (const EntityRef& candidate : world->candidates(radius, {x, y})) {
        lua_rawgeti(L, entities, candidate.id);
        const std::optional<Point> point = positions.point_of(found + 1);
        if (point && point->is_within(radius, {x, y})) lua_rawseti(L, found, ++count);
        lua_settop(L, found);
    }
    return {1};
}

void add_viewer(Handle world, std::int64_t player) { world->add_viewer(player); }
void remove_viewer(Handle world, std::int64_t player) { world->remove_viewer(player); }

void set_rules(Handle world, std::string_view private_names, std::string_view decimals) {
    FieldRules rules;
    wire::ValueReader names(private_names);
    names.next();
    for (wire::Item name = names.next(); name.tag != wire::Tag::end; name = names.next()) {
        rules[std::string(name.string)].is_private = true;
    }
    wire::ValueReader digits(decimals);
    digits.next();
    for (wire::Item name = digits.next(); name.tag != wire::Tag::end; name = digits.next()) {
        rules[std::string(name.string)].scale = std::pow(10.0, digits.next().integer);
    }
    world->set_rules(std::move(rules));
}

lua::Pushed visible(lua_State* L, Handle world, std::int64_t player, bool is_room_data) {
    constexpr int value = 4;
    luaL_checktype(L, value + 1, LUA_TTABLE);
    lua_settop(L, value + 2);
    const PositionReader positions(L);
    const Privacy privacy{world->private_names(), &positions, value + 1, value + 2};
    PrivacyFilter filter(L, privacy, player,
                         is_room_data ? PrivacyFilter::Access::public_fields : PrivacyFilter::Access::all_fields);
    std::string bytes;
    try {
        bytes = wire::filtered_value_at(L, value, filter);
    } catch (const wire::ValueError& error) {
        // Otherwise the error is left to whatever sends the value, which can describe it better.
        if (filter.has_omitted()) throw Error("cannot send the value: {}", error.describe("data"));
    }
    if (filter.has_omitted()) {
        lua::protect(L, [&] { wire::push_value(L, bytes); });
    } else {
        lua_settop(L, value);
    }
    return {1};
}

lua::Pushed sync(lua_State* L, Logins logins, Service& room, Handle world, std::int64_t tick, std::int64_t window,
                 std::optional<double> view, bool wants_events) {
    constexpr World::Tables tables{.entities = 6, .state = 7, .players = 8, .spawned = 9};
    luaL_checktype(L, tables.spawned, LUA_TTABLE);
    lua_settop(L, tables.spawned + 1);
    if (!lua_istable(L, tables.entities) || !lua_istable(L, tables.state) || !lua_istable(L, tables.players)) {
        throw Error("room.entities, room.state and room.players must stay tables");
    }
    const PositionReader positions(L);
    world->read(L, tables, positions);
    {
        Players audience(*logins, room.address(), window, L, tables.spawned + 1);
        world->send(L, tables, positions, view, tick, audience, wants_events);
        audience.push_remote_frames();
    }
    if (world->events().empty()) return {1};
    lua_newtable(L);
    lua_Integer count = 0;
    const auto append = [&](auto value) { lua::push(L, value), lua_rawseti(L, -2, ++count); };
    for (const ViewEvent& event : world->events()) append(event.player), append(event.entity), append(event.entered);
    return {2};
}

std::tuple<std::size_t, std::size_t, std::size_t> traffic(Handle world) {
    const World::Traffic sent = world->traffic();
    return {sent.frames, sent.bytes, sent.held_back};
}

constexpr std::array world_functions{
    luaL_Reg{"create", lua::bind<create>},         luaL_Reg{"place", lua::bind<place>},
    luaL_Reg{"locate", lua::bind<locate>},         luaL_Reg{"near", lua::bind<near>},
    luaL_Reg{"add_viewer", lua::bind<add_viewer>}, luaL_Reg{"remove_viewer", lua::bind<remove_viewer>},
    luaL_Reg{"set_rules", lua::bind<set_rules>},   luaL_Reg{"sync", lua::bind<sync>},
    luaL_Reg{"traffic", lua::bind<traffic>},       luaL_Reg{"visible", lua::bind<visible>},
};

}  // namespace

void add_rooms(lua::Runtime& runtime, gateway::Gateway& gateway) {
    gateway.route_to_rooms({"room.", "not_in_room", "the player is in no room"});
    runtime.add_module("skyloom.internal.rooms.sync.world", world_functions, &gateway.logins());
}

}  // namespace skyloom::rooms
