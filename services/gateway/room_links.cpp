// The module `skyloom.internal.gateway.room_links`: the `RoomLink` of each player who is logged in here.
#include "framework/lua/binding/binding.h"
#include "services/gateway/login_table.h"
#include "services/wire/frame_head.h"
#include "services/wire/json.h"
#include "services/wire/lua_value.h"

namespace skyloom::gateway {

namespace {

using Logins = lua::Context<LoginTable>;

std::optional<bool> enter(Logins logins, PlayerId player, std::int64_t seat, Address room) {
    const std::shared_ptr<Login> login = logins->find(player);
    return login ? login->room_link().enter(room, seat) : std::nullopt;
}

/// The third argument, if there is one, is the data of the push `sys.left`. The player gets it even if it has moved on.
void leave(lua_State* L, Logins logins, PlayerId player, Address room) {
    PushBody notice;
    if (!lua_isnoneornil(L, 3)) {
        notice = std::make_shared<const std::string>(wire::JsonCodec().push_body("sys.left", wire::value_at(L, 3)));
    }
    const std::shared_ptr<Login> login = logins->find(player);
    if (!login) return;
    login->room_link().leave(room);
    if (notice) login->push(notice);
}

std::optional<Address> room_of(Logins logins, PlayerId player) {
    const std::shared_ptr<Login> login = logins->find(player);
    const Address room = login ? login->room_link().room() : Address::none;
    return room != Address::none ? std::optional(room) : std::nullopt;
}

std::optional<std::int64_t> stream_of(Logins logins, PlayerId player, Address room, std::int64_t window) {
    const std::shared_ptr<Login> login = logins->find(player);
    const auto turn = login ? login->room_link().next_frame(room, window) : std::nullopt;
    return turn ? std::optional(turn->stream) : std::nullopt;
}

/// `body` comes from a room on another node.
bool relay_frame(Logins logins, PlayerId player, Address room, std::int64_t window, std::int64_t stream,
                 std::string_view body) {
    const std::shared_ptr<Login> login = logins->find(player);
    const auto turn = login ? login->room_link().next_frame(room, window) : std::nullopt;
    if (!turn || turn->stream != stream) return false;
    login->room_link().send_frame(*turn, wire::FrameHead(turn->number).text(), body);
    return true;
}

}  // namespace

std::span<const luaL_Reg> room_link_functions() {
    static constexpr std::array functions{
        luaL_Reg{"enter", lua::bind<enter>},
        luaL_Reg{"leave", lua::bind<leave>},
        luaL_Reg{"room_of", lua::bind<room_of>},
        luaL_Reg{"stream", lua::bind<stream_of>},
        luaL_Reg{"relay_frame", lua::bind<relay_frame>},
    };
    return functions;
}

}  // namespace skyloom::gateway
