#pragma once

#include "net/connection.h"
#include "net/http/codec.h"

namespace skyloom::net {

class Network;

/// Serves HTTP on a connection, one request at a time, until it closes or becomes a WebSocket. Its socket thread only.
class HttpSession final : public ConnectionHandler, public std::enable_shared_from_this<HttpSession> {
public:
    /// What a session serves. Called on socket threads.
    class Site {
    public:
        virtual ~Site() = default;

        virtual void serve(HttpRequest request, HttpResponder respond) = 0;
        /// Returns the handler of a new WebSocket, or null to refuse it.
        virtual std::shared_ptr<ConnectionHandler> open_websocket(Connection& connection,
                                                                  const HttpRequest& request) = 0;
    };

    struct Limits {
        std::size_t max_message;
        Milliseconds request_timeout;
        Milliseconds response_timeout;
    };

    /// Starts the wait for the first request.
    HttpSession(Network& network, Connection& connection, std::shared_ptr<Site> site, Limits limits);

    void on_frame(Connection& connection, const Frame& frame) override;

private:
    void await_request();
    void upgrade(const HttpRequest& request);
    void respond(HttpResponse response);
    void send_rest(const std::shared_ptr<HttpBodySource>& source, std::uint64_t left);

    Network& network_;
    std::shared_ptr<Connection> connection_;
    std::shared_ptr<Site> site_;
    Limits limits_;
    HttpRequestParser parser_;
    std::string unparsed_;
    bool keep_alive_ = false;
    bool head_only_ = false;
};

}  // namespace skyloom::net
