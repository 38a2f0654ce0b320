// The opening handshake of a WebSocket (RFC 6455, section 4), from both sides.
#pragma once

#include <span>

#include "net/http/message.h"

namespace skyloom::net {

bool asks_for_websocket(const HttpRequest& request);

/// 101 with its headers, or an error that says what is wrong with the request. It agrees to the first of
/// `subprotocols` that the client offers, and to no other.
HttpResponse answer_upgrade(const HttpRequest& request, std::span<const std::string> subprotocols = {});

/// Adds what the handshake needs to `headers`, with Sec-WebSocket-Key last.
HttpRequest upgrade_request(std::string_view host, std::string_view target, HttpHeaders headers);

/// Throws unless `response` completes the handshake of a request with that Sec-WebSocket-Key and those other headers.
void check_upgrade(std::string_view key, HttpHeaders sent, const HttpResponse& response);

}  // namespace skyloom::net
