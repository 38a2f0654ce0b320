#include "services/operations/admin/admin_port.h"

#include <clocale>
#include <cwctype>
#include <memory>

#include "framework/core/actor/service_slot.h"
#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "net/http/static_files.h"
#include "net/network.h"

namespace skyloom::admin {

namespace {

using Self = lua::Context<AdminPort>;

constexpr std::size_t most_connections = 256;
constexpr std::size_t largest_body = std::size_t{64} << 10U;
constexpr net::Rate input_bytes{std::chrono::microseconds(1), 1'000'000};

/// No page of another site may frame or embed what is served here, and ours loads nothing from elsewhere.
net::HttpHandler with_security_headers(net::HttpHandler next) {
    return [next = std::move(next)](net::HttpRequest request, net::HttpResponder responder) {
        next(std::move(request), [responder = std::move(responder)](net::HttpResponse response) {
            response.headers.emplace_back(
                "Content-Security-Policy",
                "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'");
            response.headers.emplace_back("Cross-Origin-Resource-Policy", "same-origin");
            responder(std::move(response));
        });
    };
}

std::optional<std::string> host_of(std::string_view address) {
    const auto [host, port] = net::split_address(address);
    const auto endpoint = net::Endpoint::parse(host, port);
    return endpoint ? std::optional(endpoint->host()) : std::nullopt;
}

std::string listen(Self port, Service& service, std::string_view address, std::string_view folder) {
    if (port->server) throw Error("the admin port is open already");
    port->routes.set_limits(most_connections, most_connections);
    net::ServerOptions options{
        .max_message = largest_body,
        .limits = {.input = input_bytes},
        .quota = std::make_shared<net::ConnectionQuota>(most_connections, most_connections / 2),
        .response_timeout = std::chrono::minutes(2),
        .http = with_security_headers(
            port->routes.before(service.node(), service.address(), net::static_files(port->network, folder))),
    };
    const auto no_websocket = [](const std::shared_ptr<net::Connection>&, const net::HttpRequest*) { return nullptr; };
    port->server.emplace(port->network, fmt::format("ws://{}", address), std::move(options), no_websocket);
    service.slot().vital.set(true);
    return port->server->endpoint().text();
}

/// /healthz shows this text without a token, so it must not include a service's label.
std::optional<std::string> stuck_reason(Service& service) {
    const Node& node = service.node();
    if (const Address stuck = node.stuck_service(); stuck != Address::none) {
        return fmt::format("the service {} does not finish its message", to_text(stuck));
    }
    if (node.executor().is_stalled()) return "no worker is free";
    return std::nullopt;
}

/// Going through the upper case maps both of Greek's small sigmas to the same letter.
std::int64_t fold_case(std::int32_t code_point) {
    const std::unique_ptr<std::remove_pointer_t<locale_t>, void (*)(locale_t)> unicode(
        newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr), freelocale);
    if (!unicode) throw Error("the system lacks the locale C.UTF-8");
    return towlower_l(towupper_l(static_cast<wint_t>(code_point), unicode.get()), unicode.get());
}

constexpr std::array functions{
    luaL_Reg{"fold_case", lua::bind<fold_case>},
    luaL_Reg{"host_of", lua::bind<host_of>},
    luaL_Reg{"listen", lua::bind<listen>},
    luaL_Reg{"stuck_reason", lua::bind<stuck_reason>},
};

}  // namespace

AdminPort::AdminPort(net::Network& given_network, lua::Runtime& runtime)
    : network(given_network), routes(runtime, "skyloom.internal.operations.admin.routes") {
    runtime.add_module("skyloom.internal.operations.admin.admin_port", functions, this);
}

}  // namespace skyloom::admin
