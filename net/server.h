#pragma once

#include <memory>

#include "net/connection.h"
#include "net/connection_quota.h"
#include "net/http/message.h"
#include "net/proxy.h"

namespace skyloom::net {

class LinkDelay;
class TlsContext;

struct ServerOptions {
    /// For tcp:// and tls://.
    Framing framing = Framing::length4;
    std::size_t max_message = std::size_t{1} << 20;
    ConnectionLimits limits;
    /// Past it, a new connection is closed at once. Connections that only speak HTTP count too.
    std::shared_ptr<ConnectionQuota> quota = std::make_shared<ConnectionQuota>(100'000, 100'000);
    /// Limits one client's TLS handshakes, which cost the socket thread far more than the client. Past it, a new
    /// connection is closed at once.
    Rate tls_handshakes;
    /// Proxies that are trusted to name their client, in X-Forwarded-For or a PROXY header. That client is then
    /// the `peer` of the connection or the request, and counts in the quota in the proxy's place.
    AddressRanges trusted_proxies;
    /// A trusted proxy's connections start with a PROXY header.
    bool proxy_protocol = false;
    /// For the PROXY header, for the TLS handshake, and for each HTTP request to arrive, the upgrade included.
    Milliseconds handshake_timeout{10'000};
    /// For an HTTP handler to respond, and for the client to take each part of the response.
    Milliseconds response_timeout{60'000};
    /// Needed for wss:// and tls://.
    std::shared_ptr<TlsContext> tls;
    /// Gets the requests on a WebSocket port that ask for no upgrade, with bodies up to `max_message`. Without it
    /// they are refused.
    HttpHandler http;
    /// Simulates a bad link on each connection: see `Network::link_delay`.
    LinkDelay* delay = nullptr;
};

/// A port that takes framed connections. Any thread. Destroying it closes its connections too; after that, `accept`
/// and `options.http` are not running and are not called again, so do not hold a lock that they take.
class Server {
public:
    /// Called on the socket thread when a connection is ready for messages, its handshakes done. `upgrade` is the
    /// request of a WebSocket, else null. It returns the handler, or null to refuse (403 for a WebSocket).
    /// It may keep the connection, but must not write to it before it has returned.
    using Accept = std::function<std::shared_ptr<ConnectionHandler>(const std::shared_ptr<Connection>& connection,
                                                                    const HttpRequest* upgrade)>;

    /// `url` is ws://, wss://, tcp:// or tls://, then an IP address or "localhost", and a port, which may be 0.
    /// Throws an `Error` such as "cannot listen on 127.0.0.1:8080: address already in use".
    Server(Network& network, std::string_view url, ServerOptions options, Accept accept);
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server();  // NOLINT(bugprone-exception-escape): Asio, out of memory

    /// With the port that the system chose.
    const Endpoint& endpoint() const { return endpoint_; }
    std::size_t connection_count() const;

    /// Frees the port, and leaves the connections open. One thread at a time.
    void stop_accepting() { listener_.reset(); }

private:
    class Shared;

    std::shared_ptr<Shared> shared_;
    std::unique_ptr<Listener> listener_;
    Endpoint endpoint_;
};

}  // namespace skyloom::net
