#include "services/backend.h"

#include "net/network.h"
#include "services/agent/desk.h"
#include "services/codec/lua_value.h"

namespace skyloom {

Backend::Backend(net::Network& network, lua::Runtime& runtime)
    : database_(network.node(), runtime), gateway_(network, runtime) {
    codec::add_value_module(runtime);
    agent::add_request_module(runtime);
}

}  // namespace skyloom
