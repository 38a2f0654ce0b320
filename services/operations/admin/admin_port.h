#pragma once

#include <optional>

#include "net/server.h"
#include "services/gateway/http_routes.h"

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::admin {

/// The HTTP port of the service `skyloom.admin`, which alone uses it, as the module
/// `skyloom.internal.operations.admin.admin_port`.
struct AdminPort {
    AdminPort(net::Network& given_network, lua::Runtime& runtime);

    net::Network& network;
    gateway::HttpRoutes routes;
    std::optional<net::Server> server;
};

}  // namespace skyloom::admin
