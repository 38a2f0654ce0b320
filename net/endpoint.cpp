#include "net/endpoint.h"

#include <arpa/inet.h>

#include <array>
#include <charconv>
#include <cstring>

#include "framework/core/text/error.h"

namespace skyloom::net {

namespace {

std::size_t number_offset(int family) {
    return family == AF_INET ? offsetof(sockaddr_in, sin_addr) : offsetof(sockaddr_in6, sin6_addr);
}

}  // namespace

Endpoint::Endpoint(std::string_view number, std::uint16_t port) {
    address_.sin6_family = number.size() == sizeof(in_addr) ? AF_INET : AF_INET6;
    address_.sin6_port = htons(port);
    number.copy(reinterpret_cast<char*>(&address_) + number_offset(family()), sizeof(in6_addr));
}

Endpoint::Endpoint() { address_.sin6_family = AF_INET; }

Endpoint::Endpoint(const sockaddr& address) {
    std::memcpy(&address_, &address, address.sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
}

std::optional<Endpoint> Endpoint::parse(std::string_view host, std::uint16_t port) {
    if (host.find('\0') != std::string_view::npos) return std::nullopt;
    const std::string digits(host == "localhost" ? "127.0.0.1" : host);
    std::array<char, sizeof(in6_addr)> bytes{};
    if (inet_pton(AF_INET, digits.c_str(), bytes.data()) == 1) return Endpoint({bytes.data(), sizeof(in_addr)}, port);
    if (inet_pton(AF_INET6, digits.c_str(), bytes.data()) == 1) return Endpoint({bytes.data(), bytes.size()}, port);
    return std::nullopt;
}

std::string_view Endpoint::number() const {
    const char* bytes = reinterpret_cast<const char*>(&address_) + number_offset(family());
    return {bytes, family() == AF_INET ? sizeof(in_addr) : sizeof(in6_addr)};
}

std::string Endpoint::host() const {
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(family(), number().data(), text.data(), text.size());
    return text.data();
}

std::string Endpoint::text() const {
    return family() == AF_INET ? fmt::format("{}:{}", host(), port()) : fmt::format("[{}]:{}", host(), port());
}

std::optional<std::uint16_t> parse_uint16(std::string_view digits) {
    std::uint16_t number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    return error == std::errc() && end == digits.end() ? std::optional(number) : std::nullopt;
}

HostAndPort split_address(std::string_view address) {
    const std::size_t colon = address.rfind(':');
    const auto port = colon == std::string_view::npos ? std::nullopt : parse_uint16(address.substr(colon + 1));
    if (!port) throw Error("\"{}\" is not an address (write a host, a colon and a port up to 65535)", address);
    std::string_view host = address.substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    return {host, *port};
}

}  // namespace skyloom::net
