#include "net/lua/modules.h"

#include "net/lua/sockets.h"

namespace skyloom::net {

void add_lua_modules(lua::Runtime& runtime, Network& network) {
    const auto sockets = std::make_shared<Sockets>(network);
    network.keep(sockets);
    runtime.add_module("skyloom.internal.net.socket", socket_functions(), sockets.get());
    runtime.add_module("skyloom.internal.net.buffer", socket_buffer_functions());
    runtime.add_module("skyloom.internal.net.stream", stream_functions(), sockets.get());
    runtime.add_module("skyloom.internal.net.websocket", websocket_functions(), sockets.get());
    runtime.add_module("skynet.netpack", netpack_functions());
}

}  // namespace skyloom::net
