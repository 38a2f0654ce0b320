#include "services/gateway/http_routes.h"

#include "framework/core/packed.h"

namespace skyloom::gateway {

namespace {

MessagePtr describe(std::int64_t exchange, const net::HttpRequest& request, Address gateway) {
    PackWriter writer;
    writer.string("http").integer(exchange).string(request.method).string(request.target).string(request.body);
    writer.string(request.peer.host()).begin_table(2 * request.headers.size());
    for (const auto& [name, value] : request.headers) writer.string(name).string(value);
    return Message::copy(MessageType::lua, gateway, 0, writer.end_table().bytes());
}

}  // namespace

void HttpRoutes::add(std::string_view path) {
    const std::lock_guard lock(mutex_);
    paths_.emplace(path);
}

net::HttpHandler HttpRoutes::before(std::shared_ptr<const Venue> venue, net::HttpHandler next) {
    return [this, venue = std::move(venue), next = std::move(next)](net::HttpRequest request,
                                                                    net::HttpResponder responder) {
        std::unique_lock lock(mutex_);
        if (!paths_.contains(std::string_view(request.target).substr(0, request.target.find('?')))) {
            lock.unlock();
            return next(std::move(request), std::move(responder));
        }
        if (waiting_.size() >= venue->limits.http_requests) {
            lock.unlock();
            return responder(net::HttpResponse::plain(503, "Too many requests are waiting."));
        }
        const std::int64_t exchange = ++last_exchange_;
        waiting_.emplace(exchange, std::move(responder));
        lock.unlock();
        venue->node.post(venue->gateway, describe(exchange, request, venue->gateway));
    };
}

void HttpRoutes::respond(std::int64_t exchange, net::HttpResponse response) {
    std::unique_lock lock(mutex_);
    const auto entry = waiting_.extract(exchange);
    lock.unlock();
    if (entry) entry.mapped()(std::move(response));
}

}  // namespace skyloom::gateway
