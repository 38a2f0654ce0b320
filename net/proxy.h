// How a proxy tells us its client's address. Nothing here knows of sockets.
#pragma once

#include <vector>

#include "net/http/message.h"

namespace skyloom::net {

/// A set of addresses. An IPv4 address equals its IPv6-mapped form.
class AddressRanges {
public:
    /// Such as "10.0.0.0/8" or "::1". Throws on anything else.
    void add(std::string_view range);
    bool contains(const Endpoint& address) const;

private:
    struct Range {
        std::string number;
        std::size_t bits;
    };

    std::vector<Range> ranges_;
};

/// A port on [::] sees an IPv4 client as ::ffff:192.0.2.1. This returns 192.0.2.1, and any other address as it is.
Endpoint unmapped(const Endpoint& address);

/// The key for per-client limits: an IPv4 address, or the /64 that an IPv6 subscriber is given.
std::string client_key_of(const Endpoint& address);

/// The start of a stream in the PROXY protocol, version 1 or 2.
struct ProxyHeader {
    enum class Status { incomplete, whole, malformed };

    static ProxyHeader read(std::string_view bytes);

    Status status = Status::incomplete;
    std::size_t size = 0;
    /// Nothing if the proxy speaks for itself, as in a health check.
    std::optional<Endpoint> client;
};

/// Follows X-Forwarded-For back from `peer` for as long as each hop is trusted; a client can forge what is before that.
Endpoint forwarded_client(const Endpoint& peer, const HttpHeaders& headers, const AddressRanges& trusted);

}  // namespace skyloom::net
