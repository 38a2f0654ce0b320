#pragma once

#include <atomic>
#include <map>

#include "net/server.h"
#include "services/gateway/context.h"
#include "services/gateway/http_routes.h"
#include "services/gateway/http_values.h"

namespace skyloom::gateway {

/// The module `skyloom.internal.gateway.ports`, and what it has opened. The gateway service only.
struct Ports {
    Ports(net::Network& given_network, const wire::Codec& given_codec, lua::Runtime& runtime);

    net::Network& network;
    const wire::Codec& codec;
    RoomCommands room_commands;
    /// Both are null until the limits have been set.
    std::shared_ptr<const GatewayContext> context;
    std::shared_ptr<net::ConnectionQuota> quota;
    /// By the certificate's path.
    std::map<std::string, std::shared_ptr<net::TlsContext>, std::less<>> certificates;
    // The servers' socket threads use these three.
    HttpRoutes routes;
    HttpValueLimits http_values;
    std::atomic<bool> has_warned_of_proxy = false;
    /// By the number that `listen` returns.
    std::map<int, net::Server> servers;
    int last_number = 0;
};

}  // namespace skyloom::gateway
