#pragma once

#include <memory>

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::metrics {
class Metrics;
}

namespace skyloom::net {
class Network;
}

namespace skyloom::gateway {

class LoginTable;
struct RoomCommands;

/// The native half of the service `skyloom.gateway`: its ports, its logins and the modules that reach them. Make it
/// before the first launch, and destroy it after `Node::close` and before the network.
class Gateway {
public:
    struct Parts;

    Gateway(net::Network& network, lua::Runtime& runtime, metrics::Metrics& metrics);
    ~Gateway();

    /// Before the first launch.
    void route_to_rooms(RoomCommands commands);
    LoginTable& logins() const;

private:
    std::unique_ptr<Parts> parts_;
};

}  // namespace skyloom::gateway
