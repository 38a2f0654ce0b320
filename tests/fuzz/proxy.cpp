// The PROXY header and X-Forwarded-For.
#include "net/proxy.h"

#include "tests/fuzz/fuzzer.h"

namespace skyloom::fuzz {

void try_input(std::string_view input) {
    using Status = net::ProxyHeader::Status;
    if (const auto header = net::ProxyHeader::read(input); header.status == Status::whole) {
        require(header.size > 0 && header.size <= input.size(), "a header lies within its bytes");
        const auto alone = net::ProxyHeader::read(input.substr(0, header.size));
        require(alone.status == Status::whole && alone.client.has_value() == header.client.has_value(),
                "what follows a header does not change it");
        for (const std::size_t size : {header.size / 2, header.size - 1}) {
            require(net::ProxyHeader::read(input.substr(0, size)).status == Status::incomplete,
                    "a part of a header is waited on");
        }
        if (header.client) require(!net::client_key_of(*header.client).empty(), "a client has a name");
    }

    net::AddressRanges trusted;
    trusted.add("0.0.0.0/7");
    trusted.add("::1");
    net::HttpHeaders headers{{"x-forwarded-for", std::string(input)}};
    require(!net::forwarded_client({}, headers, trusted).host().empty(), "there is always a client");
    headers.emplace_back("x-forwarded-for", "192.0.2.1");
    require(net::forwarded_client({}, headers, trusted).host() == "192.0.2.1", "a client cannot forge its address");
}

}  // namespace skyloom::fuzz
