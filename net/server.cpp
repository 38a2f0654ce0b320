#include "net/server.h"

#include <algorithm>
#include <shared_mutex>
#include <unordered_map>

#include "framework/core/text/error.h"
#include "net/http/session.h"
#include "net/http/upgrade.h"
#include "net/network.h"
#include "net/tls.h"

namespace skyloom::net {

namespace {

struct Url {
    Endpoint endpoint;
    bool websocket;
    bool secure;
};

Url parse_url(std::string_view url) {
    const std::size_t mark = url.find("://");
    const std::string_view scheme = url.substr(0, mark);
    if (mark == std::string_view::npos || (scheme != "ws" && scheme != "wss" && scheme != "tcp" && scheme != "tls")) {
        throw Error("cannot listen on \"{}\": it must start with ws://, wss://, tcp:// or tls://", url);
    }
    std::string_view address = url.substr(mark + 3);
    if (address.ends_with('/')) address.remove_suffix(1);
    const auto [host, port] = split_address(address);
    const std::optional<Endpoint> endpoint = Endpoint::parse(host, port);
    if (!endpoint) throw Error("cannot listen on \"{}\": the host must be an IP address, or 0.0.0.0 for all", url);
    return {*endpoint, scheme.starts_with("ws"), scheme == "wss" || scheme == "tls"};
}

/// Waits for the TLS handshake of a connection that is not a WebSocket.
class AwaitTls final : public ConnectionHandler {
public:
    explicit AwaitTls(std::function<void(Connection&)> then) : then_(std::move(then)) {}

    void on_secured(Connection& connection) override { then_(connection); }
    void on_frame(Connection& /*connection*/, const Frame& /*frame*/) override {}

private:
    std::function<void(Connection&)> then_;
};

/// Reads the PROXY header, and leaves the bytes after it for the next handler.
class AwaitProxyHeader final : public ConnectionHandler {
public:
    using Then = std::function<void(Connection&, const ProxyHeader&)>;

    explicit AwaitProxyHeader(Then then) : then_(std::move(then)) {}

    void on_frame(Connection& connection, const Frame& frame) override {
        const ProxyHeader header = ProxyHeader::read(bytes_.append(frame.bytes));
        if (header.status == ProxyHeader::Status::incomplete) return;
        connection.put_back(std::string_view(bytes_).substr(header.size));
        then_(connection, header);
    }

private:
    Then then_;
    std::string bytes_;
};

}  // namespace

/// The state that connections share with their server, which they may outlive. Any thread.
class Server::Shared final : public HttpSession::Site, public std::enable_shared_from_this<Shared> {
public:
    Shared(Network& network, const Url& url, ServerOptions options, Accept accept)
        : network_(network), url_(url), options_(std::move(options)), accept_(std::move(accept)) {}

    std::size_t connection_count() {
        const std::lock_guard lock(count_mutex_);
        return connections_.size();
    }

    void on_accept(Connection& connection) {
        if (!admit(connection)) return connection.abort({});
        if (!options_.proxy_protocol || !options_.trusted_proxies.contains(connection.peer())) {
            return start(connection, connection.peer());
        }
        connection.set_deadline(options_.handshake_timeout, "the PROXY header took too long");
        connection.set_handler(std::make_shared<AwaitProxyHeader>(
            [self = shared_from_this()](Connection& proxied, const ProxyHeader& header) {
                if (header.status == ProxyHeader::Status::whole) {
                    return self->start(proxied, header.client.value_or(proxied.peer()));
                }
                self->log_refusal(proxied, "it is a trusted proxy, but sent no PROXY header");
                proxied.abort({});
            }));
        connection.resume();
    }

    void serve(HttpRequest request, HttpResponder respond) override {
        request.peer = forwarded_client(request.peer, request.headers, options_.trusted_proxies);
        const std::shared_lock lock(callbacks_mutex_);
        if (!options_.http) return respond(answer_upgrade(request));
        options_.http(std::move(request), std::move(respond));
    }

    std::shared_ptr<ConnectionHandler> open_websocket(Connection& connection, const HttpRequest& request) override {
        const Endpoint client = forwarded_client(connection.peer(), request.headers, options_.trusted_proxies);
        return count_client(connection, client) ? accept(connection, &request) : nullptr;
    }

    void close() {
        {
            const std::lock_guard lock(callbacks_mutex_);
            accept_ = nullptr;
            options_.http = nullptr;
        }
        std::vector<std::shared_ptr<Connection>> open;
        {
            const std::lock_guard lock(count_mutex_);
            closed_ = true;
            for (const auto& [connection, client] : connections_) open.push_back(connection->shared());
        }
        std::ranges::sort(open, {}, &Connection::serial);
        for (const auto& connection : open) connection->close(close_code::going_away);
    }

private:
    void start(Connection& connection, const Endpoint& client) {
        if (!count_client(connection, client) || (url_.secure && !count_handshake(connection)))
            return connection.abort({});
        if (url_.secure) connection.start_tls(options_.tls->accept());
        if (url_.websocket) {
            const HttpSession::Limits limits{options_.max_message, options_.handshake_timeout,
                                             options_.response_timeout};
            connection.set_handler(std::make_shared<HttpSession>(network_, connection, shared_from_this(), limits));
        } else if (url_.secure) {
            connection.set_deadline(options_.handshake_timeout, "the TLS handshake took too long");
            connection.set_handler(std::make_shared<AwaitTls>(
                [self = shared_from_this()](Connection& ready) { self->open_stream(ready); }));
            connection.resume();
        } else {
            open_stream(connection);
        }
    }

    std::shared_ptr<ConnectionHandler> accept(Connection& connection, const HttpRequest* upgrade) {
        const std::shared_lock lock(callbacks_mutex_);
        return accept_ ? accept_(connection.shared(), upgrade) : nullptr;
    }

    void open_stream(Connection& connection) {
        connection.clear_deadline();
        connection.set_framing(options_.framing, options_.max_message);
        connection.resume();
        auto handler = accept(connection, nullptr);
        if (!handler) return connection.abort({});
        connection.set_handler(std::move(handler));
    }

    bool admit(Connection& connection) {
        const std::lock_guard lock(count_mutex_);
        if (closed_ || !take_quota(connection, ConnectionQuota::everyone)) return false;
        connections_.try_emplace(&connection);
        connection.hold({&connection, [self = shared_from_this()](Connection* ended) { self->forget(*ended); }});
        return true;
    }

    /// Makes `client` the connection's peer. False if that client is at its connection limit.
    bool count_client(Connection& connection, const Endpoint& client) {
        connection.set_peer(unmapped(client));
        if (options_.trusted_proxies.contains(client)) return true;
        const std::lock_guard lock(count_mutex_);
        std::string& counted = connections_.at(&connection);
        if (!counted.empty()) return true;
        std::string client_key = client_key_of(client);
        if (!take_quota(connection, client_key)) return false;
        counted = std::move(client_key);
        return true;
    }

    /// After `count_client`. False if the connection's client is past its rate.
    bool count_handshake(Connection& connection) {
        const Nanoseconds now = connection.loop().rough_time();
        const std::lock_guard lock(count_mutex_);
        if (now >= next_sweep_) {
            next_sweep_ = now + std::chrono::seconds(1);
            std::erase_if(handshakes_, [now](const auto& entry) { return entry.second.is_full(now); });
        }
        const std::string& client = connections_.at(&connection);
        if (client.empty() || handshakes_[client].admits(now, options_.tls_handshakes)) return true;
        log_refusal(connection, "that address is past its rate of TLS handshakes");
        return false;
    }

    bool take_quota(const Connection& connection, const std::string& client) {
        if (options_.quota->take(client)) return true;
        log_refusal(connection, fmt::format("{} has its limit of {} connections",
                                            client == ConnectionQuota::everyone ? "the server" : "that address",
                                            options_.quota->limit(client)));
        return false;
    }

    /// At most once a minute.
    void log_refusal(const Connection& connection, std::string_view why) {
        const Nanoseconds now = network_.node().clock().now();
        Nanoseconds due = next_log_;
        if (now < due || !next_log_.compare_exchange_strong(due, now + std::chrono::minutes(1))) return;
        network_.node().log(Address::none,
                            fmt::format("{} turns {} away: {}", url_.endpoint.text(), connection.peer().host(), why),
                            LogLevel::warn);
    }

    void forget(Connection& connection) {
        const std::lock_guard lock(count_mutex_);
        const auto entry = connections_.extract(&connection);
        options_.quota->release(ConnectionQuota::everyone);
        if (!entry.mapped().empty()) options_.quota->release(entry.mapped());
    }

    Network& network_;
    const Url url_;
    std::shared_mutex callbacks_mutex_;
    ServerOptions options_;
    Accept accept_;
    std::mutex count_mutex_;
    /// The value is the client's key in the quota, once that is known.
    std::unordered_map<Connection*, std::string> connections_;
    std::unordered_map<std::string, RateLimiter> handshakes_;
    Nanoseconds next_sweep_{};
    std::atomic<Nanoseconds> next_log_{};
    bool closed_ = false;
};

Server::Server(Network& network, std::string_view url, ServerOptions options, Accept accept) {
    const Url parsed = parse_url(url);
    if (parsed.secure && !options.tls) throw Error("cannot listen on \"{}\": TLS needs a certificate and its key", url);
    const ConnectionLimits limits = options.limits;
    LinkDelay* const delay = options.delay;
    shared_ = std::make_shared<Shared>(network, parsed, std::move(options), std::move(accept));
    listener_ = network.listen(
        parsed.endpoint, SOMAXCONN, limits,
        [shared = shared_](const auto& connection) { shared->on_accept(*connection); }, delay);
    endpoint_ = listener_->endpoint();
    listener_->start();
}

Server::~Server() {  // NOLINT(bugprone-exception-escape): Asio, out of memory
    stop_accepting();
    shared_->close();
}

std::size_t Server::connection_count() const { return shared_->connection_count(); }

}  // namespace skyloom::net
