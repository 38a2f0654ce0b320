#include "services/skynet/modules.h"

#include "services/skynet/cluster/lua_functions.h"
#include "services/skynet/crypt.h"
#include "services/skynet/drivers/modules.h"
#include "services/skynet/socket/modules.h"

namespace skyloom {

net::Sockets& add_skynet_modules(lua::Runtime& runtime, net::Network& network, shared::Store& shared_tables) {
    const auto sockets = std::make_shared<net::Sockets>(network);
    network.keep(sockets);
    runtime.prepare_socket_messages_with(net::SocketEvent::hand_over);
    runtime.add_module("skyloom.internal.skynet.socket.socket_module", net::socket_functions(), sockets.get());
    runtime.add_module("skyloom.internal.skynet.socket.buffer_module", net::socket_buffer_functions());
    runtime.add_module("skyloom.internal.skynet.socket.stream_module", net::stream_functions(), sockets.get());
    runtime.add_module("skyloom.internal.skynet.socket.websocket_module", net::websocket_functions(), sockets.get());
    runtime.add_module("skynet.netpack", net::netpack_functions());
    runtime.add_module("skyloom.internal.skynet.cluster.codec", net::cluster::lua_functions());
    runtime.add_module("skyloom.internal.skynet.crypt", crypt::lua_functions());
    runtime.add_module("skyloom.internal.skynet.shared.store", shared::lua_functions(), &shared_tables);
    runtime.add_module("skyloom.internal.skynet.shared.views", shared::view_functions());
#ifdef SKYLOOM_MYSQL
    runtime.add_module("skyloom.internal.skynet.drivers.mysql_module", drivers::mysql_functions());
#endif
#ifdef SKYLOOM_REDIS
    runtime.add_module("skyloom.internal.skynet.drivers.redis_module", drivers::redis_functions());
#endif
    return *sockets;
}

}  // namespace skyloom
