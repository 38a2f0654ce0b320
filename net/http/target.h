// Which host and path a request is for (RFC 9112, section 3.2).
#pragma once

#include "net/http/message.h"

namespace skyloom::net {

/// Checks the Host header and the target. An absolute target becomes a path, and its authority replaces the Host.
/// Returns what is wrong, or null.
const char* resolve_target(HttpRequest& request);

}  // namespace skyloom::net
