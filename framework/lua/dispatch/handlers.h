// The functions with which the dispatcher starts a coroutine for the message in `Dispatcher::delivery`.
#pragma once

#include <lua.hpp>

namespace skyloom::lua {

/// Unpacks the request, runs its protocol's dispatch function, and fails the caller if that leaves it unanswered.
int serve_request(lua_State* L);

/// Runs the hook for a response that nothing waits for.
int serve_stray_response(lua_State* L);

/// Pushes the hook for requests that have no handler, or for stray responses. Either has a default.
void push_unknown_request_hook(lua_State* L);
void push_unknown_response_hook(lua_State* L);

}  // namespace skyloom::lua
