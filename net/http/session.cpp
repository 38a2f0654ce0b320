#include "net/http/session.h"

#include "net/http/upgrade.h"
#include "net/network.h"

namespace skyloom::net {

namespace {

constexpr std::size_t part_size = std::size_t{128} << 10;

}  // namespace

HttpSession::HttpSession(Network& network, Connection& connection, std::shared_ptr<Site> site, Limits limits)
    : network_(network),
      connection_(connection.shared()),
      site_(std::move(site)),
      limits_(limits),
      parser_(limits.max_message) {
    await_request();
}

void HttpSession::await_request() {
    connection_->set_deadline(limits_.request_timeout, "no request came in time");
    connection_->resume();
}

void HttpSession::on_frame(Connection& connection, const Frame& frame) {
    std::string_view bytes = unparsed_.append(frame.bytes);
    HttpRequestParser::Event event = parser_.next(bytes);
    unparsed_.erase(0, unparsed_.size() - bytes.size());
    if (event.is_continue_due) connection.write("HTTP/1.1 100 Continue\r\n\r\n");

    keep_alive_ = false;
    head_only_ = event.is_head;
    if (event.refusal) return respond(std::move(*event.refusal));
    if (!event.request) return;

    HttpRequest& request = *event.request;
    request.peer = connection.peer();
    connection.put_back(std::exchange(unparsed_, {}));
    if (asks_for_websocket(request)) return upgrade(request);

    keep_alive_ = request.keep_alive;
    connection.count_overhead(1);
    connection.pause();
    connection.set_deadline(limits_.response_timeout, "no response was made in time");
    site_->serve(std::move(request), [self = shared_from_this()](HttpResponse response) {
        self->connection_->post(
            [self, response = std::move(response)]() mutable { self->respond(std::move(response)); });
    });
}

void HttpSession::upgrade(const HttpRequest& request) {
    HttpResponse answer = answer_upgrade(request);
    if (answer.status != 101) return respond(std::move(answer));
    connection_->clear_deadline();
    auto handler = site_->open_websocket(*connection_, request);
    if (!handler) return respond(HttpResponse::plain(403, "The server refuses this WebSocket."));
    connection_->write(format_response_head(answer, "Upgrade", network_.node().clock().wall_time()));
    connection_->set_framing(Framing::websocket, limits_.max_message);
    connection_->set_handler(std::move(handler));
}

void HttpSession::respond(HttpResponse response) {
    if (!are_safe(response.headers)) response = HttpResponse::plain(500, "A header of the response is malformed.");
    const std::string head =
        format_response_head(response, keep_alive_ ? "keep-alive" : "close", network_.node().clock().wall_time());
    if (head_only_ || !response.may_have_body()) response = {};
    connection_->send({head, response.source ? std::string_view() : response.body});
    send_rest(response.source, response.source ? response.source->size() : 0);
}

// The next part is read, and the next request taken, only when the client has kept up.
void HttpSession::send_rest(const std::shared_ptr<HttpBodySource>& source, std::uint64_t left) {
    if (left == 0 && !keep_alive_) return connection_->close();
    connection_->set_deadline(limits_.response_timeout, "the client did not take the response in time");
    connection_->when_drained([self = shared_from_this(), source, left] {
        if (left == 0) return self->await_request();
        self->network_.post_file_job([self, source, left] {
            const std::string part = source->read(std::min<std::uint64_t>(left, part_size));
            if (part.empty()) return self->connection_->abort("the body could not be read to its end");
            if (!self->connection_->write(part)) return;
            self->connection_->post([self, source, rest = left - part.size()] { self->send_rest(source, rest); });
        });
    });
}

}  // namespace skyloom::net
