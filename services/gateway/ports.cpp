#include "services/gateway/ports.h"

#include <algorithm>
#include <cmath>

#include "framework/core/actor/packed.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/loading/runtime.h"
#include "net/http/static_files.h"
#include "net/http/upgrade.h"
#include "net/network.h"
#include "net/tls.h"
#include "services/db/location.h"
#include "services/gateway/client.h"
#include "services/gateway/client_library.h"

namespace skyloom::gateway {

namespace {

using Self = lua::Context<Ports>;
using Text = std::optional<std::string_view>;

std::vector<std::string> unpack_strings(std::string_view packed) {
    std::vector<std::string> strings;
    for (PackReader reader(packed); !reader.at_end();) strings.emplace_back(reader.string());
    return strings;
}

void configure(lua_State* L, Self ports, Service& service, std::string_view packed_once_only) {
    const auto number = [L](const char* name) {
        lua_getfield(L, 2, name);
        const double value = luaL_checknumber(L, -1);
        lua_pop(L, 1);
        return value;
    };
    const auto count = [&](const char* name) { return static_cast<std::size_t>(number(name)); };
    const auto time = [&](const char* name) { return Milliseconds(std::llround(std::ceil(number(name) * 1000))); };
    const auto rate = [&](const char* per_second, const char* burst) {
        return net::Rate{Nanoseconds(std::llround(1e9 / number(per_second))), std::llround(number(burst))};
    };
    const Limits limits{
        .message_bytes = count("message_bytes"),
        .nesting = static_cast<int>(number("nesting")),
        .message_values = count("message_values"),
        .login_values = count("login_values"),
        .values = rate("values_per_second", "value_burst"),
        .requests = rate("requests_per_second", "request_burst"),
        .flood = rate("requests_per_second", "flood"),
        .bytes = rate("bytes_per_second", "byte_burst"),
        .tls_handshakes = rate("tls_handshakes_per_second", "connections_per_address"),
        .waiting = {count("requests_waiting"), count("waiting_bytes")},
        .unsent_bytes = count("unsent_bytes"),
        .handshake_time = time("handshake_timeout"),
        .login_time = time("login_timeout"),
        .idle_time = time("idle_timeout"),
        .kept_pushes = {count("kept_pushes"), count("kept_push_bytes")},
        .kept_replies = {count("kept_replies"), count("kept_reply_bytes")},
        .groups_per_player = count("groups_per_player"),
        .hook_time = time("hook_timeout"),
    };
    ports->quota = std::make_shared<net::ConnectionQuota>(count("connections"), count("connections_per_address"));
    ports->routes.set_limits(count("http_requests"), count("http_requests_per_address"));
    const bool is_timed = service.node().settings().state(&NodeState::is_admin_open);
    ports->context = std::make_shared<const GatewayContext>(
        GatewayContext{service.node(), ports->codec, service.address(), limits, ports->room_commands, is_timed,
                       unpack_strings(packed_once_only)});
}

void load_certificate(Self ports, std::string_view certificate, std::string_view key) {
    std::shared_ptr<net::TlsContext>& context = ports->certificates[std::string(certificate)];
    if (!context) context = std::make_shared<net::TlsContext>();
    context->set_certificate(certificate, key);
}

/// Throws if the folder would expose the game's config, database or TLS key.
std::filesystem::path public_folder(const Settings& settings, std::string_view name, Text key) {
    std::filesystem::path folder = settings.folder() / name;
    const auto forbid = [&](const char* secret, const std::filesystem::path& path) {
        if (!net::would_serve(folder, path)) return;
        throw Error(R"(cannot serve the files in "{}": the {} is among them (give "static" a folder of its own))", name,
                    secret);
    };
    const std::filesystem::path database = db::location_in(settings).name();
    if (database.is_absolute()) forbid("database", database);
    forbid("config", settings.folder());
    if (key) forbid("TLS key", settings.folder() / *key);
    return folder;
}

net::HttpHandler files_or_refusal(net::Network& network, Text folder, Text key) {
    if (folder) return net::static_files(network, public_folder(network.node().settings(), *folder, key));
    return [](const net::HttpRequest& request, const net::HttpResponder& respond) {
        respond(net::answer_upgrade(request));
    };
}

/// For a port with no trusted proxies.
void warn_if_proxied(Ports& ports, const net::HttpRequest& request) {
    if (!net::find_header(request.headers, "x-forwarded-for") || ports.has_warned_of_proxy.exchange(true)) return;
    ports.network.node().log(
        Address::none,
        fmt::format(R"(a request from {} has X-Forwarded-For, which is ignored: if that is your proxy, list it in )"
                    R"("trusted_proxies" of gateway.open, or all its clients share the limits of one address)",
                    request.peer.host()),
        LogLevel::warn);
}

net::HttpHandler with_checks(Ports& ports, bool has_proxies, net::HttpHandler next) {
    return [&ports, has_proxies, context = ports.context, next = std::move(next)](net::HttpRequest request,
                                                                                  net::HttpResponder respond) {
        if (!has_proxies) warn_if_proxied(ports, request);
        auto refusal = ports.http_values.refusal_of(request, context->limits, context->node.clock().now());
        if (refusal) return respond(std::move(*refusal));
        next(std::move(request), std::move(respond));
    };
}

net::Server::Accept accept_clients(Ports& ports, bool has_proxies, Text packed_origins) {
    return [&ports, has_proxies, context = ports.context, any_origin = !packed_origins,
            origins = unpack_strings(packed_origins.value_or(""))](
               const std::shared_ptr<net::Connection>& connection,
               const net::HttpRequest* upgrade) -> std::shared_ptr<net::ConnectionHandler> {
        if (upgrade != nullptr && !has_proxies) warn_if_proxied(ports, *upgrade);
        // Only browsers send an origin, and only they cannot lie about it.
        const Text origin = upgrade != nullptr ? net::find_header(upgrade->headers, "origin") : std::nullopt;
        if (origin && !any_origin && std::ranges::find(origins, *origin) == origins.end()) return nullptr;
        auto client = std::make_shared<Client>(context, upgrade != nullptr, connection->loop().rough_time());
        client->watch(*connection);
        return client;
    };
}

std::tuple<int, std::string> listen(Self ports, std::string_view url, Text folder, Text certificate, Text key,
                                    bool proxy_protocol, std::string_view packed_proxies, Text packed_origins) {
    const Limits& limits = ports->context->limits;
    const bool has_proxies = !packed_proxies.empty();
    net::HttpHandler http = ports->routes.before(ports->context->node, ports->context->gateway,
                                                 with_client_library(files_or_refusal(ports->network, folder, key)));
    net::ServerOptions options{
        .max_message = limits.message_bytes,
        .limits = {.unsent = limits.unsent_bytes, .credit = limits.waiting.bytes, .input = limits.bytes},
        .quota = ports->quota,
        .tls_handshakes = limits.tls_handshakes,
        .proxy_protocol = proxy_protocol,
        .handshake_timeout = limits.handshake_time,
        // Longer than a route's timeout, so that its 504 is sent first.
        .response_timeout = limits.hook_time + net::ServerOptions().response_timeout,
        .tls = certificate ? ports->certificates.at(std::string(*certificate)) : nullptr,
        .http = with_checks(*ports, has_proxies, std::move(http)),
        .delay = ports->network.link_delay(),
    };
    for (const std::string& range : unpack_strings(packed_proxies)) options.trusted_proxies.add(range);
    const auto port = ports->servers.try_emplace(++ports->last_number, ports->network, url, std::move(options),
                                                 accept_clients(*ports, has_proxies, packed_origins));
    return {port.first->first, port.first->second.endpoint().text()};
}

void unlisten(Self ports, int number) { ports->servers.erase(number); }

void stop_accepting(Self ports) {
    for (auto& [number, server] : ports->servers) server.stop_accepting();
}

constexpr std::array ports_table{
    luaL_Reg{"configure", lua::bind<configure>},
    luaL_Reg{"load_certificate", lua::bind<load_certificate>},
    luaL_Reg{"listen", lua::bind<listen>},
    luaL_Reg{"unlisten", lua::bind<unlisten>},
    luaL_Reg{"stop_accepting", lua::bind<stop_accepting>},
};

}  // namespace

Ports::Ports(net::Network& given_network, const wire::Codec& given_codec, lua::Runtime& runtime)
    : network(given_network), codec(given_codec), routes(runtime, "skyloom.internal.gateway.http_routes") {
    runtime.add_module("skyloom.internal.gateway.ports", ports_table, this);
}

}  // namespace skyloom::gateway
