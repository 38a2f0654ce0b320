#include "services/gateway/gateway.h"

#include "framework/lua/binding/binding.h"
#include "framework/lua/loading/runtime.h"
#include "net/network.h"
#include "services/gateway/client.h"
#include "services/gateway/groups.h"
#include "services/gateway/ports.h"
#include "services/gateway/requests.h"
#include "services/gateway/secrets.h"
#include "services/wire/json.h"
#include "services/wire/lua_value.h"
#include "services/wire/value.h"

namespace skyloom::gateway {

namespace {

// It has no state, and connections that are closing use it after the gateway has gone.
const wire::JsonCodec json;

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

using Parts = lua::Context<Gateway::Parts>;

SystemRequest& system_request_of(lua_State* L, RequestHandle handle) {
    return dynamic_cast<SystemRequest&>(request_of(L, handle));
}

/// The client's address, and the name under which limits count it.
std::tuple<std::string, std::string> origin(lua_State* L, RequestHandle handle) {
    const net::Endpoint& peer = system_request_of(L, handle).connection().peer();
    return {peer.host(), net::subscriber_of(peer)};
}

std::optional<std::int64_t> request_id(lua_State* L, RequestHandle handle) {
    return system_request_of(L, handle).envelope().id;
}

bool is_connected(lua_State* L, RequestHandle handle) { return system_request_of(L, handle).connection().is_open(); }

bool is_current(lua_State* L, Parts parts, RequestHandle handle) {
    const SystemRequest& request = system_request_of(L, handle);
    return request.login() && parts->logins.find(request.player()) == request.login();
}

/// The fifth argument is the result. True if the player had a login, which has now been kicked.
bool admit(lua_State* L, Parts parts, RequestHandle handle, PlayerId player, Address agent, std::string_view session) {
    SystemRequest& request = system_request_of(L, handle);
    const std::string result = wire::value_at(L, 5);
    const std::shared_ptr<Login> older = parts->logins.find(player);
    const auto login = std::make_shared<Login>(parts->ports.context, player, std::string(session), agent, older.get());
    parts->logins.replace(login);
    request.grant(login, result, 0);
    if (older) older->kick();
    return older != nullptr;
}

/// The second argument is the result. To the client, this login is made and at once taken over.
void admit_and_kick(lua_State* L, RequestHandle handle) {
    SystemRequest& request = system_request_of(L, handle);
    request.reply(wire::value_at(L, 2));
    notify(request.connection(), request.codec(), "sys.kicked");
    request.connection().close();
}

/// The fifth argument is the result.
std::string_view resume(lua_State* L, Parts parts, RequestHandle handle, PlayerId player, std::string_view session,
                        std::int64_t seq) {
    SystemRequest& request = system_request_of(L, handle);
    const std::shared_ptr<Login> login = parts->logins.find(player);
    if (!login || login->session() != session) return "lost";
    if (!request.connection().is_open() || !login->takes_resume(request.envelope().id, seq)) return "overtaken";
    return request.grant(login, wire::value_at(L, 5), seq) ? "resumed" : "lost";
}

bool log_out(lua_State* L, Parts parts, RequestHandle handle) {
    if (!is_current(L, parts, handle)) return false;
    SystemRequest& request = system_request_of(L, handle);
    parts->logins.remove(request.player())->room_link().end();
    request.log_out();
    return true;
}

/// The second argument, if there is one, is the data of a `sys.kicked`.
void evict(lua_State* L, Parts parts, PlayerId player) {
    const std::string notice = lua_isnoneornil(L, 2) ? std::string() : wire::value_at(L, 2);
    const std::shared_ptr<Login> login = parts->logins.remove(player);
    if (!login) return;
    login->room_link().end();
    if (notice.empty()) {
        login->end(net::close_code::going_away);
    } else {
        login->kick(notice);
    }
}

std::optional<double> absence(Parts parts, Service& service, PlayerId player) {
    const std::shared_ptr<Login> login = parts->logins.find(player);
    const std::optional<Nanoseconds> since = login ? login->detached_at() : std::nullopt;
    if (!since) return std::nullopt;
    return std::chrono::duration<double>(service.node().clock().now() - *since).count();
}

std::optional<Address> agent_of(Parts parts, PlayerId player) {
    const std::shared_ptr<Login> login = parts->logins.find(player);
    return login ? std::optional(login->agent()) : std::nullopt;
}

std::optional<std::string> address_of(Parts parts, PlayerId player) {
    const std::shared_ptr<Login> login = parts->logins.find(player);
    return login ? login->address() : std::nullopt;
}

/// Encodes a push of the value at `data`. A bad push throws even if nobody would get it, so that the fault shows early.
std::string push_body(lua_State* L, std::string_view name, int data, bool may_be_reserved = false) {
    if (!may_be_reserved && name.starts_with("sys.")) {
        throw Error(R"(cannot push "{}": names that start with "sys." are reserved)", name);
    }
    try {
        return json.push_body(name, wire::value_at(L, data));
    } catch (const wire::ValueError& error) {
        throw Error(R"(cannot push "{}": {})", name, error.describe("data"));
    }
}

PushBody shared(std::string body) {
    body.shrink_to_fit();
    return std::make_shared<const std::string>(std::move(body));
}

bool deliver(Parts parts, PlayerId player, std::string body) {
    const std::shared_ptr<Login> login = parts->logins.find(player);
    return login && login->push(shared(std::move(body)));
}

bool push(lua_State* L, Parts parts, PlayerId player, std::string_view name) {
    return deliver(parts, player, push_body(L, name, 3));
}

std::string encode_push(lua_State* L, std::string_view name) { return push_body(L, name, 2, lua_toboolean(L, 3) != 0); }

bool send_push(Parts parts, PlayerId player, std::string_view body) {
    return deliver(parts, player, std::string(body));
}

std::optional<std::string_view> reserved_prefix(Parts parts, std::string_view command) {
    for (const std::string_view prefix : {std::string_view("sys."), parts->ports.room_commands.prefix}) {
        if (command.starts_with(prefix)) return prefix;
    }
    return std::nullopt;
}

bool join(Parts parts, PlayerId player, std::string_view group) { return parts->groups.join(player, group); }
void leave(Parts parts, PlayerId player, std::string_view group) { parts->groups.leave(player, group); }
void leave_all(Parts parts, PlayerId player) { parts->groups.leave_all(player); }

lua::Pushed members(lua_State* L, Parts parts, std::string_view group) {
    std::string list;
    wire::ValueWriter writer(list);
    writer.tag(wire::Tag::marked_list);
    for (const PlayerId player : parts->groups.members(group)) writer.integer(static_cast<std::int64_t>(player));
    writer.tag(wire::Tag::end);
    lua::protect(L, [&] { wire::push_value(L, list); });
    return {1};
}

/// The fourth argument is a player to leave out.
std::size_t broadcast(lua_State* L, Parts parts, std::string_view group, std::string_view name) {
    const auto except = static_cast<PlayerId>(luaL_optinteger(L, 4, 0));
    return parts->groups.push(group, shared(push_body(L, name, 3)), except);
}

std::size_t send_to_group(Parts parts, std::string_view group, std::string_view body, std::optional<PlayerId> except) {
    return parts->groups.push(group, shared(std::string(body)), except.value_or(PlayerId::none));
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
    luaL_Reg{"encode_push", lua::bind<encode_push>},
    luaL_Reg{"send_push", lua::bind<send_push>},
    luaL_Reg{"reserved_prefix", lua::bind<reserved_prefix>},
};

constexpr std::array group_functions{
    luaL_Reg{"join", lua::bind<join>},           luaL_Reg{"leave", lua::bind<leave>},
    luaL_Reg{"leave_all", lua::bind<leave_all>}, luaL_Reg{"members", lua::bind<members>},
    luaL_Reg{"broadcast", lua::bind<broadcast>}, luaL_Reg{"send_push", lua::bind<send_to_group>},
};

}  // namespace

Gateway::Gateway(net::Network& network, lua::Runtime& runtime, metrics::Metrics& metrics)
    : parts_(std::make_unique<Parts>(network, runtime)) {
    add_request_module(runtime, metrics);
    runtime.add_module("skyloom.internal.gateway.room_links", room_link_functions(), &parts_->logins);
    runtime.add_module("skyloom.internal.gateway.logins", login_functions, parts_.get());
    runtime.add_module("skyloom.internal.gateway.groups", group_functions, parts_.get());
}

Gateway::~Gateway() = default;

void Gateway::route_to_rooms(RoomCommands commands) { parts_->ports.room_commands = commands; }

LoginTable& Gateway::logins() const { return parts_->logins; }

}  // namespace skyloom::gateway
