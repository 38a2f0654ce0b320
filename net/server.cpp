#include "net/server.h"

#include <shared_mutex>
#include <unordered_map>

#include "framework/core/error.h"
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

/// Waits for the TLS handshake of a connection that has no other.
class AwaitTls final : public ConnectionHandler {
public:
    explicit AwaitTls(std::function<void(Connection&)> then) : then_(std::move(then)) {}

    void on_secured(Connection& connection) override { then_(connection); }
    void on_frame(Connection& /*connection*/, const Frame& /*frame*/) override {}
    void on_close(Connection& /*connection*/, std::string_view /*error*/) override {}

private:
    std::function<void(Connection&)> then_;
};

}  // namespace

/// What a server's connections hold of it, since they may outlast it. Any thread.
class Server::Shared final : public HttpSession::Site, public std::enable_shared_from_this<Shared> {
public:
    Shared(Network& network, const Url& url, ServerOptions options, Accept accept)
        : network_(network), url_(url), options_(std::move(options)), accept_(std::move(accept)) {}

    bool is_websocket() const { return url_.websocket; }

    std::size_t connection_count() {
        const std::lock_guard lock(count_mutex_);
        return connections_.size();
    }

    void welcome(Connection& connection) {
        if (!admit(connection)) return connection.abort({});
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

    void serve(HttpRequest request, HttpResponder respond) override {
        const std::shared_lock lock(callbacks_mutex_);
        if (!options_.http) return respond(answer_upgrade(request));
        options_.http(std::move(request), std::move(respond));
    }

    std::shared_ptr<ConnectionHandler> open_websocket(Connection& connection, const HttpRequest& request) override {
        return accept(connection, &request);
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
            for (Connection* connection : connections_) open.push_back(connection->shared());
        }
        for (const auto& connection : open) connection->close(close_code::going_away);
    }

private:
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
        const std::string host = connection.peer().host();
        const std::lock_guard lock(count_mutex_);
        if (closed_) return false;
        if (connections_.size() >= options_.max_connections) {
            return refuse(host, "the port", options_.max_connections);
        }
        const auto same = per_address_.find(host);
        if (same != per_address_.end() && same->second >= options_.max_connections_per_address) {
            return refuse(host, "that address", options_.max_connections_per_address);
        }
        ++per_address_[host];
        connections_.insert(&connection);
        connection.hold({&connection, [self = shared_from_this()](Connection* ended) { self->forget(*ended); }});
        return true;
    }

    bool refuse(std::string_view host, std::string_view whose, std::size_t limit) {
        const Nanoseconds now = network_.node().clock().now();
        if (now >= next_complaint_) {
            next_complaint_ = now + std::chrono::minutes(1);
            network_.node().log(Address::none, fmt::format("{} turns {} away: {} has its limit of {} connections",
                                                           url_.endpoint.text(), host, whose, limit));
        }
        return false;
    }

    void forget(Connection& connection) {
        const std::string host = connection.peer().host();
        const std::lock_guard lock(count_mutex_);
        connections_.erase(&connection);
        if (--per_address_[host] == 0) per_address_.erase(host);
    }

    Network& network_;
    const Url url_;
    std::shared_mutex callbacks_mutex_;
    ServerOptions options_;
    Accept accept_;
    std::mutex count_mutex_;
    std::unordered_set<Connection*> connections_;
    std::unordered_map<std::string, std::size_t> per_address_;
    Nanoseconds next_complaint_{};
    bool closed_ = false;
};

Server::Server(Network& network, std::string_view url, ServerOptions options, Accept accept) {
    const Url parsed = parse_url(url);
    if (parsed.secure && !options.tls) throw Error("cannot listen on \"{}\": TLS needs a certificate and its key", url);
    const ConnectionLimits limits = options.limits;
    shared_ = std::make_shared<Shared>(network, parsed, std::move(options), std::move(accept));
    listener_ = network.listen(parsed.endpoint, SOMAXCONN, limits,
                               [shared = shared_](const auto& connection) { shared->welcome(*connection); });
    endpoint_ = listener_->endpoint();
    listener_->start();
}

Server::~Server() {
    stop_accepting();
    shared_->close();
}

bool Server::is_websocket() const { return shared_->is_websocket(); }

std::size_t Server::connection_count() const { return shared_->connection_count(); }

}  // namespace skyloom::net
