#pragma once

#include "framework/lua/loading/runtime.h"
#include "net/network.h"
#include "services/skynet/shared/store.h"

namespace skyloom {

namespace net {
class Sockets;
}

/// Adds the native modules under Skynet's sockets, cluster, crypt, shared tables and drivers. Throws on a bad setting.
/// Returns the sockets, which the network keeps.
net::Sockets& add_skynet_modules(lua::Runtime& runtime, net::Network& network, shared::Store& shared_tables);

}  // namespace skyloom
