#pragma once

#include "services/db/db_service.h"
#include "services/gateway/gateway.h"
#include "services/metrics/metrics.h"

namespace skyloom {

/// Gives a node its gateway, agents and database; none of them costs anything until a game uses it. Make it
/// before the first launch, and destroy it after `Node::close` and before the network.
class Backend {
public:
    Backend(net::Network& network, lua::Runtime& runtime);

private:
    metrics::Metrics metrics_;
    db::Database database_;
    gateway::Gateway gateway_;
};

}  // namespace skyloom
