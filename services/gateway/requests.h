#pragma once

#include <lua.hpp>

#include "services/wire/request.h"

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::metrics {
class Metrics;
}

namespace skyloom::gateway {

/// What Lua holds in place of a request. It is good until the request is answered.
enum class RequestHandle : std::uint32_t {};

/// Throws unless that handle is out in the service of `L`.
wire::Request& request_of(lua_State* L, RequestHandle handle);

/// Adds the module `skyloom.internal.gateway.requests`, through which agents and the gateway read and answer requests.
void add_request_module(lua::Runtime& runtime, metrics::Metrics& metrics);

}  // namespace skyloom::gateway
