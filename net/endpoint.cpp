#include "net/endpoint.h"

#include <arpa/inet.h>

#include <array>
#include <charconv>
#include <cstring>

#include "framework/core/error.h"

namespace skyloom::net {

Endpoint::Endpoint() { address_.sin6_family = AF_INET; }

Endpoint::Endpoint(const sockaddr& address) {
    std::memcpy(&address_, &address, address.sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
}

std::optional<Endpoint> Endpoint::parse(std::string_view host, std::uint16_t port) {
    if (host.find('\0') != std::string_view::npos) return std::nullopt;
    const std::string digits(host == "localhost" ? "127.0.0.1" : host);
    sockaddr_in four{.sin_family = AF_INET, .sin_port = htons(port)};
    if (inet_pton(AF_INET, digits.c_str(), &four.sin_addr) == 1) return Endpoint(reinterpret_cast<sockaddr&>(four));
    sockaddr_in6 six{.sin6_family = AF_INET6, .sin6_port = htons(port)};
    if (inet_pton(AF_INET6, digits.c_str(), &six.sin6_addr) == 1) return Endpoint(reinterpret_cast<sockaddr&>(six));
    return std::nullopt;
}

std::string Endpoint::host() const {
    sockaddr_in four{};
    std::memcpy(&four, &address_, sizeof four);
    const void* number = family() == AF_INET ? static_cast<const void*>(&four.sin_addr) : &address_.sin6_addr;
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(family(), number, text.data(), text.size());
    return text.data();
}

std::string Endpoint::text() const {
    return family() == AF_INET ? fmt::format("{}:{}", host(), port()) : fmt::format("[{}]:{}", host(), port());
}

HostAndPort split_address(std::string_view address) {
    const std::size_t colon = address.rfind(':');
    const std::string_view digits = colon == std::string_view::npos ? address.substr(0, 0) : address.substr(colon + 1);
    std::uint16_t port = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
    if (error != std::errc() || end != digits.end()) {
        throw Error("\"{}\" is not an address (write a host, a colon and a port up to 65535)", address);
    }
    std::string_view host = address.substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    return {host, port};
}

}  // namespace skyloom::net
