#pragma once

#include <lua.hpp>

#include "services/agent/request.h"

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::metrics {
class Metrics;
}

namespace skyloom::agent {

/// What Lua holds in place of a request. It is good until the request is answered.
enum class Ticket : std::uint32_t {};

/// Throws unless that ticket is out in the service of `L`.
Request& request_of(lua_State* L, Ticket ticket);

/// Adds the module `skyloom.internal.requests`, through which agents and the gateway read and answer requests.
void add_request_module(lua::Runtime& runtime, metrics::Metrics& metrics);

}  // namespace skyloom::agent
