#pragma once

#include <vector>

#include "net/endpoint.h"

namespace skyloom::net {

/// The addresses of a name or a numeric address: at least one, or it throws. It blocks while it asks for a name, so
/// prefer `Network::resolve`.
std::vector<Endpoint> look_up(const std::string& host, std::uint16_t port);

}  // namespace skyloom::net
