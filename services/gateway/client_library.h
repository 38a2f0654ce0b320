#pragma once

#include <string_view>

#include "net/http/message.h"

namespace skyloom::gateway {

/// The browser module that the build makes of clients/typescript/.
extern const std::string_view client_library_text;

/// Serves it as /skyloom.js, and passes all other requests to `next`.
net::HttpHandler with_client_library(net::HttpHandler next);

}  // namespace skyloom::gateway
