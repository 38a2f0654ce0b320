#pragma once

#include <optional>

#include "framework/lua/loading/runtime.h"
#include "net/server.h"
#include "services/gateway/http_routes.h"

namespace skyloom::admin {

/// The HTTP port of the service `skyloom.admin`. Only that service uses it, through the module `admin_port`.
struct AdminPort {
    AdminPort(net::Network& given_network, lua::Runtime& runtime);

    net::Network& network;
    gateway::HttpRoutes routes;
    std::optional<net::Server> server;
};

}  // namespace skyloom::admin
