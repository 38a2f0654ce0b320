#include "net/network.h"
#include "services/gateway/modules.h"
#include "services/wire/json.h"

namespace skyloom::gateway {

// Not a member, because closing connections still use it after the gateway is destroyed.
static const wire::JsonCodec json_codec;

Gateway::Gateway(net::Network& network, lua::Runtime& runtime, metrics::Metrics& metrics)
    : secrets_(network.node(), runtime), ports_(network, json_codec, runtime) {
    add_group_module(runtime, groups_);
    add_login_module(runtime, *this);
    add_request_module(runtime, metrics);
    add_room_link_module(runtime, logins_);
}

void Gateway::reset() {
    ports_.servers.clear();
    ports_.routes.reset();
    for (const auto& login : logins_.remove_all()) {
        login->end(net::close_code::going_away);
        login->room_link().end();
        groups_.leave_all(login->player());
    }
}

}  // namespace skyloom::gateway
