#include "net/proxy.h"

#include <algorithm>

#include "framework/core/text/error.h"
#include "net/framing.h"

namespace skyloom::net {

namespace {

using namespace std::string_view_literals;
using Status = ProxyHeader::Status;

constexpr std::string_view mapped_prefix = "\0\0\0\0\0\0\0\0\0\0\xFF\xFF"sv;
constexpr std::string_view text_signature = "PROXY ";
constexpr std::string_view binary_signature = "\r\n\r\n\0\r\nQUIT\n"sv;

std::string as_ipv6(const Endpoint& address) {
    return std::string(address.family() == AF_INET ? mapped_prefix : "").append(address.number());
}

std::optional<Endpoint> read_endpoint(std::string_view host, std::string_view port) {
    const std::optional<std::uint16_t> number = parse_uint16(port);
    return number && host != "localhost" ? Endpoint::parse(host, *number) : std::nullopt;
}

/// Removes and returns the start of `text` up to `separator`, which it drops.
std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view part = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    return part;
}

/// "PROXY TCP4 source destination source-port destination-port", and CRLF.
ProxyHeader read_text(std::string_view bytes) {
    constexpr std::size_t longest = 107;
    const std::size_t end = bytes.substr(0, longest).find("\r\n");
    if (end == std::string_view::npos) return {bytes.size() < longest ? Status::incomplete : Status::malformed};
    std::string_view line = bytes.substr(0, end).substr(text_signature.size());
    const std::string_view protocol = take_until(line, ' ');
    if (protocol == "UNKNOWN") return {Status::whole, end + 2};
    const std::string_view source = take_until(line, ' ');
    const std::string_view destination = take_until(line, ' ');
    const std::optional<Endpoint> client = read_endpoint(source, take_until(line, ' '));
    if (!client || !read_endpoint(destination, line) || protocol != (client->family() == AF_INET ? "TCP4" : "TCP6")) {
        return {Status::malformed};
    }
    return {Status::whole, end + 2, client};
}

/// The signature, a version and command, a family and transport, and a length; then two addresses, two ports, and
/// extensions that we skip.
ProxyHeader read_binary(std::string_view bytes) {
    constexpr std::size_t head_size = 16;
    constexpr char local = 0x20;
    constexpr char proxied = 0x21;
    constexpr char tcp4 = 0x11;
    constexpr char tcp6 = 0x21;
    if (bytes.size() < head_size) return {};
    const char command = bytes[12];
    const char family = bytes[13];
    if (command != local && command != proxied) return {Status::malformed};
    const std::size_t size = head_size + read_big_endian(bytes.substr(14, 2));
    if (bytes.size() < size) return {};
    if (command == local || (family != tcp4 && family != tcp6)) return {Status::whole, size};
    const std::size_t width = family == tcp4 ? sizeof(in_addr) : sizeof(in6_addr);
    if (size < head_size + 2 * width + 4) return {Status::malformed};
    const auto port = static_cast<std::uint16_t>(read_big_endian(bytes.substr(head_size + 2 * width, 2)));
    return {Status::whole, size, Endpoint(bytes.substr(head_size, width), port)};
}

/// Some proxies add the port, as in "192.0.2.1:4711" or "[2001:db8::1]:4711".
std::optional<Endpoint> read_hop(std::string_view hop) {
    hop.remove_prefix(std::min(hop.find_first_not_of(" \t"), hop.size()));
    hop = hop.substr(0, hop.find_last_not_of(" \t") + 1);
    if (hop.starts_with('[')) return read_endpoint(hop.substr(1, hop.find(']') - 1), "0");
    return read_endpoint(std::ranges::count(hop, ':') == 1 ? take_until(hop, ':') : hop, "0");
}

}  // namespace

void AddressRanges::add(std::string_view range) {
    std::string_view length = range;
    const std::optional<Endpoint> address = Endpoint::parse(take_until(length, '/'), 0);
    const std::size_t width = address ? 8 * address->number().size() : 0;
    const bool whole = range.find('/') == std::string_view::npos;
    const std::size_t bits = whole ? width : parse_uint16(length).value_or(UINT16_MAX);
    if (!address || bits > width) throw Error(R"("{}" is not an address or a range such as "10.0.0.0/8")", range);
    ranges_.push_back({as_ipv6(*address), bits + 8 * sizeof(in6_addr) - width});
}

bool AddressRanges::contains(const Endpoint& address) const {
    return std::ranges::any_of(ranges_, [number = as_ipv6(address)](const Range& range) {
        const std::size_t bytes = range.bits / 8;
        if (number.compare(0, bytes, range.number, 0, bytes) != 0) return false;
        return static_cast<unsigned char>(number[bytes] ^ range.number[bytes]) >> (8 - range.bits % 8) == 0;
    });
}

Endpoint unmapped(const Endpoint& address) {
    const std::string_view number = address.number();
    return number.starts_with(mapped_prefix) ? Endpoint(number.substr(mapped_prefix.size()), address.port()) : address;
}

std::string client_key_of(const Endpoint& address) {
    if (const Endpoint plain = unmapped(address); plain.family() == AF_INET) return plain.host();
    std::string number(address.number());
    std::fill(number.begin() + 8, number.end(), '\0');
    return Endpoint(number, 0).host() + "/64";
}

ProxyHeader ProxyHeader::read(std::string_view bytes) {
    if (bytes.starts_with(text_signature)) return read_text(bytes);
    if (bytes.starts_with(binary_signature)) return read_binary(bytes);
    return {text_signature.starts_with(bytes) || binary_signature.starts_with(bytes) ? Status::incomplete
                                                                                     : Status::malformed};
}

Endpoint forwarded_client(const Endpoint& peer, const HttpHeaders& headers, const AddressRanges& trusted) {
    if (!trusted.contains(peer)) return peer;
    std::vector<std::string_view> hops;
    for (const auto& [name, value] : headers) {
        if (name != "x-forwarded-for") continue;
        for (std::string_view rest = value; !rest.empty();) hops.push_back(take_until(rest, ','));
    }
    Endpoint client = peer;
    for (; !hops.empty() && trusted.contains(client); hops.pop_back()) {
        const std::optional<Endpoint> earlier = read_hop(hops.back());
        if (!earlier) break;
        client = unmapped(*earlier);
    }
    return client;
}

}  // namespace skyloom::net
