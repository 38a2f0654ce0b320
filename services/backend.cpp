#include "services/backend.h"

#include "framework/lua/runtime.h"
#include "net/network.h"
#include "services/agent/desk.h"
#include "services/codec/lua_value.h"
#include "services/drivers/modules.h"
#include "services/leaderboards/ranking.h"
#include "services/matchmaking/search.h"
#include "services/rooms/modules.h"

namespace skyloom {

Backend::Backend(net::Network& network, lua::Runtime& runtime)
    : metrics_(runtime), database_(network.node(), runtime), gateway_(network, runtime) {
    runtime.add_module("skyloom.internal.rankings", leaderboards::lua_functions());
    runtime.add_module("skyloom.internal.match_search", matchmaking::lua_functions());
    codec::add_value_module(runtime);
    agent::add_request_module(runtime, metrics_);
#ifdef SKYLOOM_MYSQL
    runtime.add_module("skyloom.internal.drivers.connector", drivers::mysql_functions());
#endif
#ifdef SKYLOOM_REDIS
    runtime.add_module("skyloom.internal.drivers.hiredis", drivers::redis_functions());
#endif
    rooms::add_room_modules(runtime, gateway_.logins());
}

}  // namespace skyloom
