#include "services/gateway/gateway.h"

#include <map>

#include "framework/lua/binding.h"
#include "framework/lua/runtime.h"
#include "net/http/static_files.h"
#include "net/network.h"
#include "net/server.h"
#include "services/agent/desk.h"
#include "services/codec/json.h"
#include "services/codec/lua_value.h"
#include "services/codec/value.h"
#include "services/gateway/client.h"
#include "services/gateway/login_table.h"
#include "services/gateway/secrets.h"

namespace skyloom::gateway {

struct Gateway::Parts {
    Parts(net::Network& given, lua::Runtime& runtime) : network(given), secrets(given.node(), runtime) {}

    LoginTable logins;
    net::Network& network;
    Secrets secrets;
    /// By the number that `listen` gives. The gateway service alone touches them.
    std::map<int, net::Server> ports;
    int last_port = 0;
};

namespace {

using agent::Ticket;
using Parts = lua::Context<Gateway::Parts>;

constexpr std::size_t max_message = std::size_t{256} << 10;

// It has no state, and connections that are closing use it after the gateway has gone.
const codec::JsonCodec json;

/// Gives a number for `unlisten`, and the address with the port that the system chose.
std::tuple<int, std::string> listen(Parts parts, Service& service, std::string_view url,
                                    std::optional<std::string_view> folder) {
    Node& node = service.node();
    net::ServerOptions options{.max_message = max_message};
    if (folder) options.http = net::static_files(parts->network, node.settings().folder() / *folder);
    auto accept = [&node, gateway = service.address()](const auto& /*connection*/, const auto* /*upgrade*/) {
        return std::make_shared<Client>(node, json, gateway);
    };
    const auto port = parts->ports.try_emplace(++parts->last_port, parts->network, url, std::move(options), accept);
    return {port.first->first, port.first->second.endpoint().text()};
}

void unlisten(Parts parts, int port) { parts->ports.erase(port); }

void stop_accepting(Parts parts) {
    for (auto& [number, server] : parts->ports) server.stop_accepting();
}

Petition& petition_of(lua_State* L, Ticket ticket) { return dynamic_cast<Petition&>(agent::request_of(L, ticket)); }

/// The fifth argument is the result. True if the player had a login, which has now been kicked.
bool admit(lua_State* L, Parts parts, Service& service, Ticket ticket, PlayerId player, Address agent,
           std::string_view session) {
    Petition& petition = petition_of(L, ticket);
    const std::string result = codec::value_at(L, 5);
    const auto login = std::make_shared<Login>(service.node(), petition.codec(), player, std::string(session),
                                               Login::Route{service.address(), agent});
    const std::shared_ptr<Login> older = parts->logins.replace(login);
    petition.grant(login, result, 0);
    if (older) older->end(Login::Ending::replaced);
    return older != nullptr;
}

/// The fifth argument is the result.
bool resume(lua_State* L, Parts parts, Ticket ticket, PlayerId player, std::string_view session, std::int64_t seq) {
    Petition& petition = petition_of(L, ticket);
    const std::shared_ptr<Login> login = parts->logins.find(player);
    return login && login->session() == session && petition.grant(login, codec::value_at(L, 5), seq);
}

bool log_out(lua_State* L, Parts parts, Ticket ticket) {
    Petition& petition = petition_of(L, ticket);
    if (!petition.login() || parts->logins.find(petition.player()) != petition.login()) return false;
    parts->logins.remove(petition.player());
    petition.log_out();
    return true;
}

void evict(Parts parts, PlayerId player) {
    if (const auto login = parts->logins.remove(player)) login->end(Login::Ending::evicted);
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

/// The third argument is the data. A bad push is refused even if nobody would get it, so that the fault shows early.
bool push(lua_State* L, Parts parts, PlayerId player, std::string_view name) {
    if (name.starts_with("sys.")) throw Error(R"(cannot push "{}": names that start with "sys." are reserved)", name);
    PushBody body;
    try {
        body = std::make_shared<const std::string>(json.push_body(name, codec::value_at(L, 3)));
    } catch (const codec::ValueError& error) {
        throw Error(R"(cannot push "{}": {})", name, error.describe("data"));
    }
    const std::shared_ptr<Login> login = parts->logins.find(player);
    return login && login->push(body);
}

constexpr std::array port_functions{
    luaL_Reg{"listen", lua::bind<listen>},
    luaL_Reg{"unlisten", lua::bind<unlisten>},
    luaL_Reg{"stop_accepting", lua::bind<stop_accepting>},
};

constexpr std::array login_functions{
    luaL_Reg{"admit", lua::bind<admit>},     luaL_Reg{"resume", lua::bind<resume>},
    luaL_Reg{"log_out", lua::bind<log_out>}, luaL_Reg{"evict", lua::bind<evict>},
    luaL_Reg{"absence", lua::bind<absence>}, luaL_Reg{"agent_of", lua::bind<agent_of>},
    luaL_Reg{"push", lua::bind<push>},
};

}  // namespace

Gateway::Gateway(net::Network& network, lua::Runtime& runtime) : parts_(std::make_unique<Parts>(network, runtime)) {
    runtime.add_module("skyloom.internal.ports", port_functions, parts_.get());
    runtime.add_module("skyloom.internal.logins", login_functions, parts_.get());
}

Gateway::~Gateway() = default;

}  // namespace skyloom::gateway
