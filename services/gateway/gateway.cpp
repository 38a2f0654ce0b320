#include "services/gateway/gateway.h"

#include "framework/lua/binding.h"
#include "framework/lua/runtime.h"
#include "net/network.h"
#include "services/agent/desk.h"
#include "services/codec/json.h"
#include "services/codec/lua_value.h"
#include "services/codec/value.h"
#include "services/gateway/client.h"
#include "services/gateway/groups.h"
#include "services/gateway/ports.h"
#include "services/gateway/secrets.h"

namespace skyloom::gateway {

namespace {

// It has no state, and connections that are closing use it after the gateway has gone.
const codec::JsonCodec json;

}  // namespace

struct Gateway::Parts {
    Parts(net::Network& network, lua::Runtime& runtime)
        : secrets(network.node(), runtime), ports(network, json, runtime) {}

    LoginTable logins;
    Groups groups{logins};
    Secrets secrets;
    Ports ports;
};

namespace {

using agent::Ticket;
using Parts = lua::Context<Gateway::Parts>;

Petition& petition_of(lua_State* L, Ticket ticket) { return dynamic_cast<Petition&>(agent::request_of(L, ticket)); }

/// The client's address, and the name under which limits count it.
std::tuple<std::string, std::string> origin(lua_State* L, Ticket ticket) {
    const net::Endpoint& peer = petition_of(L, ticket).connection().peer();
    return {peer.host(), net::subscriber_of(peer)};
}

std::optional<std::int64_t> request_id(lua_State* L, Ticket ticket) { return petition_of(L, ticket).envelope().id; }

bool is_connected(lua_State* L, Ticket ticket) { return petition_of(L, ticket).connection().is_open(); }

bool is_current(lua_State* L, Parts parts, Ticket ticket) {
    const Petition& petition = petition_of(L, ticket);
    return petition.login() && parts->logins.find(petition.player()) == petition.login();
}

/// The fifth argument is the result. True if the player had a login, which has now been kicked.
bool admit(lua_State* L, Parts parts, Ticket ticket, PlayerId player, Address agent, std::string_view session) {
    Petition& petition = petition_of(L, ticket);
    const std::string result = codec::value_at(L, 5);
    const std::shared_ptr<Login> older = parts->logins.find(player);
    const auto login = std::make_shared<Login>(parts->ports.venue, player, std::string(session), agent, older.get());
    parts->logins.replace(login);
    petition.grant(login, result, 0);
    if (older) older->kick();
    return older != nullptr;
}

/// The second argument is the result. To the client, this login is made and at once taken over.
void admit_and_kick(lua_State* L, Ticket ticket) {
    Petition& petition = petition_of(L, ticket);
    petition.reply(codec::value_at(L, 2));
    notify(petition.connection(), petition.codec(), "sys.kicked");
    petition.connection().close();
}

/// The fifth argument is the result.
std::string_view resume(lua_State* L, Parts parts, Ticket ticket, PlayerId player, std::string_view session,
                        std::int64_t seq) {
    Petition& petition = petition_of(L, ticket);
    const std::shared_ptr<Login> login = parts->logins.find(player);
    if (!login || login->session() != session) return "lost";
    if (!petition.connection().is_open() || !login->takes_resume(petition.envelope().id, seq)) return "overtaken";
    return petition.grant(login, codec::value_at(L, 5), seq) ? "resumed" : "lost";
}

bool log_out(lua_State* L, Parts parts, Ticket ticket) {
    if (!is_current(L, parts, ticket)) return false;
    Petition& petition = petition_of(L, ticket);
    parts->logins.remove(petition.player())->room_link().end();
    petition.log_out();
    return true;
}

/// The second argument, if there is one, is the data of a `sys.kicked`.
void evict(lua_State* L, Parts parts, PlayerId player) {
    const std::string notice = lua_isnoneornil(L, 2) ? std::string() : codec::value_at(L, 2);
    const std::shared_ptr<Login> login = parts->logins.remove(player);
    if (!login) return;
    login->room_link().end();
    if (notice.empty()) {
        login->end(net::close_code::going_away);
    } else {
        login->kick(notice);
    }
}

std::optional<std::int64_t> absence(Parts parts, Service& service, PlayerId player) {
    const std::shared_ptr<Login> login = parts->logins.find(player);
    const std::optional<Nanoseconds> since = login ? login->detached_at() : std::nullopt;
    if (!since) return std::nullopt;
    return std::chrono::duration_cast<Milliseconds>(service.node().clock().now() - *since).count();
}

std::optional<Address> agent_of(Parts parts, PlayerId player) {
    const std::shared_ptr<Login> login = parts->logins.find(player);
    return login ? std::optional(login->agent()) : std::nullopt;
}

std::optional<std::string> address_of(Parts parts, PlayerId player) {
    const std::shared_ptr<Login> login = parts->logins.find(player);
    return login ? login->address() : std::nullopt;
}

/// The third argument is the data. A bad push is refused even if nobody would get it, so that the fault shows early.
PushBody encode_push(lua_State* L, std::string_view name) {
    if (name.starts_with("sys.")) throw Error(R"(cannot push "{}": names that start with "sys." are reserved)", name);
    try {
        std::string body = json.push_body(name, codec::value_at(L, 3));
        body.shrink_to_fit();
        return std::make_shared<const std::string>(std::move(body));
    } catch (const codec::ValueError& error) {
        throw Error(R"(cannot push "{}": {})", name, error.describe("data"));
    }
}

bool push(lua_State* L, Parts parts, PlayerId player, std::string_view name) {
    const PushBody body = encode_push(L, name);
    const std::shared_ptr<Login> login = parts->logins.find(player);
    return login && login->push(body);
}

/// For Skyloom's own pushes, whose names a game cannot use. The third argument is the data.
void push_reserved(lua_State* L, Parts parts, PlayerId player, std::string_view name) {
    const PushBody body = std::make_shared<const std::string>(json.push_body(name, codec::value_at(L, 3)));
    if (const std::shared_ptr<Login> login = parts->logins.find(player)) login->push(body);
}

bool join(Parts parts, PlayerId player, std::string_view group) { return parts->groups.join(player, group); }
void leave(Parts parts, PlayerId player, std::string_view group) { parts->groups.leave(player, group); }
void leave_all(Parts parts, PlayerId player) { parts->groups.leave_all(player); }

lua::Pushed members(lua_State* L, Parts parts, std::string_view group) {
    std::string list;
    codec::ValueWriter writer(list);
    writer.tag(codec::Tag::marked_list);
    for (const PlayerId player : parts->groups.members(group)) writer.integer(static_cast<std::int64_t>(player));
    writer.tag(codec::Tag::end);
    lua::protect(L, [&] { codec::push_value(L, list); });
    return {1};
}

/// The fourth argument is a player to leave out.
std::size_t broadcast(lua_State* L, Parts parts, std::string_view group, std::string_view name) {
    const auto except = static_cast<PlayerId>(luaL_optinteger(L, 4, 0));
    return parts->groups.push(group, encode_push(L, name), except);
}

constexpr std::array login_functions{
    luaL_Reg{"origin", lua::bind<origin>},
    luaL_Reg{"request_id", lua::bind<request_id>},
    luaL_Reg{"is_connected", lua::bind<is_connected>},
    luaL_Reg{"is_current", lua::bind<is_current>},
    luaL_Reg{"admit", lua::bind<admit>},
    luaL_Reg{"admit_and_kick", lua::bind<admit_and_kick>},
    luaL_Reg{"resume", lua::bind<resume>},
    luaL_Reg{"log_out", lua::bind<log_out>},
    luaL_Reg{"evict", lua::bind<evict>},
    luaL_Reg{"absence", lua::bind<absence>},
    luaL_Reg{"agent_of", lua::bind<agent_of>},
    luaL_Reg{"address_of", lua::bind<address_of>},
    luaL_Reg{"push", lua::bind<push>},
    luaL_Reg{"push_reserved", lua::bind<push_reserved>},
};

constexpr std::array group_functions{
    luaL_Reg{"join", lua::bind<join>},           luaL_Reg{"leave", lua::bind<leave>},
    luaL_Reg{"leave_all", lua::bind<leave_all>}, luaL_Reg{"members", lua::bind<members>},
    luaL_Reg{"broadcast", lua::bind<broadcast>},
};

}  // namespace

Gateway::Gateway(net::Network& network, lua::Runtime& runtime) : parts_(std::make_unique<Parts>(network, runtime)) {
    runtime.add_module("skyloom.internal.logins", login_functions, parts_.get());
    runtime.add_module("skyloom.internal.groups", group_functions, parts_.get());
}

Gateway::~Gateway() = default;

LoginTable& Gateway::logins() const { return parts_->logins; }

}  // namespace skyloom::gateway
