#pragma once

#include <netinet/in.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace skyloom::net {

/// An IPv4 or IPv6 address and a port.
class Endpoint {
public:
    /// 0.0.0.0:0
    Endpoint();
    explicit Endpoint(const sockaddr& address);
    /// From the 4 or 16 bytes of an address.
    Endpoint(std::string_view number, std::uint16_t port);

    /// Parses a numeric address, or "localhost". It does not use DNS.
    static std::optional<Endpoint> parse(std::string_view host, std::uint16_t port);

    /// Such as "127.0.0.1" or "::1".
    std::string host() const;
    /// The 4 or 16 bytes of the address.
    std::string_view number() const;
    std::uint16_t port() const { return ntohs(address_.sin6_port); }
    /// Such as "127.0.0.1:80" or "[::1]:80".
    std::string text() const;

    Endpoint with_port(std::uint16_t port) const {
        Endpoint other = *this;
        other.address_.sin6_port = htons(port);
        return other;
    }

    int family() const { return address_.sin6_family; }
    const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&address_); }
    socklen_t size() const { return family() == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6); }

private:
    sockaddr_in6 address_{};
};

struct HostAndPort {
    std::string_view host;
    std::uint16_t port;
};

/// Nothing unless `digits` is a decimal number up to 65535.
std::optional<std::uint16_t> parse_uint16(std::string_view digits);

/// Splits "host:port" or "[host]:port". Throws on anything else.
HostAndPort split_address(std::string_view address);

}  // namespace skyloom::net
