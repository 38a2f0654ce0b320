#include "net/http/target.h"

#include <strings.h>

#include <algorithm>
#include <cctype>

namespace skyloom::net {

namespace {

bool is_in_host_name(unsigned char each) {
    constexpr std::string_view marks = "-._~%!$&'()*+,;=";
    return (each < 0x80 && std::isalnum(each) != 0) || marks.find(static_cast<char>(each)) != std::string_view::npos;
}

/// A name, or an IPv6 address in brackets, and perhaps a port.
bool is_authority(std::string_view text) {
    const std::size_t colon = text.rfind(':');
    if (colon != std::string_view::npos && text.find_first_not_of("0123456789", colon + 1) == std::string_view::npos) {
        text = text.substr(0, colon);
    }
    if (text.starts_with('[') && text.ends_with(']')) {
        const std::string_view address = text.substr(1, text.size() - 2);
        return address.find(':') != std::string_view::npos && Endpoint::parse(address, 0).has_value();
    }
    return !text.empty() && std::ranges::all_of(text, is_in_host_name);
}

/// The size of the scheme and its "://", or 0 if the target has none of ours.
std::size_t scheme_size(const std::string& target) {
    for (const std::string_view scheme : {"http://", "https://", "ws://", "wss://"}) {
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given
        if (strncasecmp(target.c_str(), scheme.data(), scheme.size()) == 0) return scheme.size();
    }
    return 0;
}

}  // namespace

const char* resolve_target(HttpRequest& request) {
    const auto is_host = [](const auto& header) { return header.first == "host"; };
    const auto hosts = std::ranges::count_if(request.headers, is_host);
    if (hosts > 1) return "There is more than one Host header.";
    if (hosts == 0 && request.version >= 11) return "The Host header is missing.";
    if (hosts == 1 && !is_authority(find_header(request.headers, "host").value_or(""))) {
        return "The Host header is not a host with an optional port.";
    }

    std::string& target = request.target;
    if (target.starts_with('/') || (target == "*" && request.method == "OPTIONS")) return nullptr;
    const std::size_t start = scheme_size(target);
    const std::size_t end = std::min(target.find_first_of("/?", start), target.size());
    std::string authority = target.substr(start, end - start);
    if (start == 0 || !is_authority(authority)) return "The target is neither a path nor an http:// URL.";
    target.erase(0, end);
    if (!target.starts_with('/')) target.insert(0, 1, '/');
    std::erase_if(request.headers, is_host);
    request.headers.emplace_back("host", std::move(authority));
    return nullptr;
}

}  // namespace skyloom::net
