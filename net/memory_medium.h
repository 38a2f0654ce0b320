#pragma once

#include "framework/core/actor/node.h"
#include "net/transport.h"

namespace skyloom::net {

/// Pipes in memory, found by port. Its one loop is a service of `node`, started when it is first needed.
std::unique_ptr<Medium> memory_medium(Node& node);

}  // namespace skyloom::net
