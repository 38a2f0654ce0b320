#include "services/rooms/modules.h"

#include "framework/core/service.h"
#include "framework/lua/runtime.h"
#include "net/lua/userdata.h"
#include "services/codec/json.h"
#include "services/codec/lua_value.h"
#include "services/codec/value.h"
#include "services/gateway/login_table.h"
#include "services/rooms/world.h"

namespace skyloom::rooms {

namespace {

using agent::PlayerId;
using Logins = lua::Context<gateway::LoginTable>;
using Handle = net::Userdata<World>;

/// The players who are logged in on this node.
class LocalAudience final : public Audience {
public:
    LocalAudience(gateway::LoginTable& logins, Address room, std::int64_t window)
        : logins_(logins), room_(room), window_(window) {}

    std::optional<gateway::FrameTurn> next_frame(std::int64_t player) override {
        login_ = logins_.find(static_cast<PlayerId>(player));
        return login_ ? login_->room_link().next_frame(room_, window_) : std::nullopt;
    }

    void send_frame(gateway::FrameTurn turn, std::string_view message) override {
        login_->room_link().send_frame(turn, message);
    }

private:
    gateway::LoginTable& logins_;
    Address room_;
    std::int64_t window_;
    std::shared_ptr<gateway::Login> login_;
};

lua::Pushed create(lua_State* L, std::string_view room, double cell_size) {
    Handle::push(L, [&] { return World(std::string(room), cell_size); });
    return {1};
}

/// The third argument is the entity.
void place(lua_State* L, Handle world, std::int64_t id) { world->place(id, Surveyor(L).point_of(3)); }

/// The fifth argument is the table of entities.
lua::Pushed near(lua_State* L, Handle world, double x, double y, double radius) {
    constexpr int entities = 5;
    luaL_checktype(L, entities, LUA_TTABLE);
    if (!std::isfinite(x) || !std::isfinite(y) || std::isnan(radius) || radius < 0) {
        throw Error("room:near takes a finite point and a radius of 0 or more, not {}, {} and {}", x, y, radius);
    }
    const Surveyor surveyor(L);
    lua_newtable(L);
    const int found = lua_gettop(L);
    lua_Integer count = 0;
    for (const Sighting& candidate : world->candidates(radius, {x, y})) {
        lua_rawgeti(L, entities, candidate.id);
        const std::optional<Point> point = surveyor.point_of(found + 1);
        if (point && point->is_within(radius, {x, y})) lua_rawseti(L, found, ++count);
        lua_settop(L, found);
    }
    return {1};
}

void add_viewer(Handle world, std::int64_t player) { world->add_viewer(player); }
void remove_viewer(Handle world, std::int64_t player) { world->remove_viewer(player); }

/// Both are encoded values: a list of names, and counts of digits by name.
void set_rules(Handle world, std::string_view private_names, std::string_view decimals) {
    FieldRules rules;
    codec::ValueReader names(private_names);
    names.next();
    for (codec::Item name = names.next(); name.tag != codec::Tag::end; name = names.next()) {
        rules[std::string(name.string)].is_private = true;
    }
    codec::ValueReader digits(decimals);
    digits.next();
    for (codec::Item name = digits.next(); name.tag != codec::Tag::end; name = digits.next()) {
        rules[std::string(name.string)].scale = std::pow(10.0, digits.next().integer);
    }
    world->set_rules(std::move(rules));
}

/// The last three arguments are the tables of entities, of state and of players. Gives the events, if there are any,
/// as one list of a player, an entity and whether it entered, in turn.
lua::Pushed sync(lua_State* L, Logins logins, Service& room, Handle world, std::int64_t tick, std::int64_t window,
                 std::optional<double> view, bool wants_events) {
    constexpr World::Tables tables{.entities = 6, .state = 7, .players = 8};
    if (!lua_istable(L, tables.entities) || !lua_istable(L, tables.state) || !lua_istable(L, tables.players)) {
        throw Error("room.entities, room.state and room.players must stay tables");
    }
    const Surveyor surveyor(L);
    world->read(L, tables, surveyor);
    {
        LocalAudience audience(*logins, room.address(), window);
        world->send(L, tables, surveyor, view, tick, audience, wants_events);
    }
    if (world->events().empty()) return {0};
    lua_newtable(L);
    lua_Integer count = 0;
    const auto append = [&](auto value) { lua::push(L, value), lua_rawseti(L, -2, ++count); };
    for (const ViewEvent& event : world->events()) append(event.player), append(event.entity), append(event.entered);
    return {1};
}

std::tuple<std::size_t, std::size_t, std::size_t> traffic(Handle world) {
    const World::Traffic sent = world->traffic();
    return {sent.frames, sent.bytes, sent.held_back};
}

std::optional<bool> enter(Logins logins, Service& room, PlayerId player, std::int64_t seat) {
    const std::shared_ptr<gateway::Login> login = logins->find(player);
    return login ? login->room_link().enter(room.address(), seat) : std::nullopt;
}

/// The third argument is the data of the push `sys.left`. The player gets it even if it has moved on.
void leave(lua_State* L, Logins logins, PlayerId player, Address room) {
    auto notice = std::make_shared<const std::string>(codec::JsonCodec().push_body("sys.left", codec::value_at(L, 3)));
    const std::shared_ptr<gateway::Login> login = logins->find(player);
    if (!login) return;
    login->room_link().leave(room);
    login->push(notice);
}

std::optional<Address> room_of(Logins logins, PlayerId player) {
    const std::shared_ptr<gateway::Login> login = logins->find(player);
    const Address room = login ? login->room_link().room() : Address::none;
    return room != Address::none ? std::optional(room) : std::nullopt;
}

constexpr std::array world_functions{
    luaL_Reg{"create", lua::bind<create>},
    luaL_Reg{"place", lua::bind<place>},
    luaL_Reg{"near", lua::bind<near>},
    luaL_Reg{"add_viewer", lua::bind<add_viewer>},
    luaL_Reg{"remove_viewer", lua::bind<remove_viewer>},
    luaL_Reg{"set_rules", lua::bind<set_rules>},
    luaL_Reg{"sync", lua::bind<sync>},
    luaL_Reg{"traffic", lua::bind<traffic>},
};

constexpr std::array link_functions{
    luaL_Reg{"enter", lua::bind<enter>},
    luaL_Reg{"leave", lua::bind<leave>},
    luaL_Reg{"room_of", lua::bind<room_of>},
};

}  // namespace

void add_room_modules(lua::Runtime& runtime, gateway::LoginTable& logins) {
    runtime.add_module("skyloom.internal.worlds", world_functions, &logins);
    runtime.add_module("skyloom.internal.room_links", link_functions, &logins);
}

}  // namespace skyloom::rooms
