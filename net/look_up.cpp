#include "net/look_up.h"

#include <netdb.h>

#include "framework/core/text/error.h"

namespace skyloom::net {

std::vector<Endpoint> look_up(const std::string& host, std::uint16_t port) {
    if (const auto endpoint = Endpoint::parse(host, port)) return {*endpoint};
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    const int error =
        host.find('\0') == std::string::npos ? getaddrinfo(host.c_str(), nullptr, &hints, &found) : EAI_NONAME;
    if (error != 0) {
        throw Error("cannot look up \"{}\": {}", host,
                    error == EAI_SYSTEM ? describe_error(errno) : gai_strerror(error));
    }
    std::vector<Endpoint> endpoints;
    for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
        endpoints.push_back(Endpoint(*each->ai_addr).with_port(port));
    }
    freeaddrinfo(found);
    return endpoints;
}

}  // namespace skyloom::net
