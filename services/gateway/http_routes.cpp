#include "services/gateway/http_routes.h"

#include <fmt/format.h>

#include "framework/core/actor/packed.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/loading/runtime.h"
#include "net/proxy.h"

namespace skyloom::gateway {

namespace {

MessagePtr to_message(std::int64_t exchange, const net::HttpRequest& request, Address gateway) {
    // Packed twice, so that the gateway service passes them on unread.
    PackWriter headers;
    headers.begin_table(2 * request.headers.size());
    for (const auto& [name, value] : request.headers) headers.string(name).string(value);
    PackWriter writer;
    writer.string("http").integer(exchange).string(request.method).string(request.path()).string(request.target);
    writer.string(request.body).string(request.peer.host()).string(headers.end_table().bytes());
    return Message::copy(MessageType::lua, gateway, 0, writer.bytes());
}

net::HttpResponse wrong_method(const std::set<std::string>& methods) {
    const std::string allowed = fmt::format("{}", fmt::join(methods, ", "));
    net::HttpResponse response = net::HttpResponse::plain(405, fmt::format("This path takes {}.", allowed));
    response.headers.emplace_back("Allow", allowed);
    return response;
}

void add_route(lua::Context<HttpRoutes> routes, std::string_view method, std::string_view path) {
    routes->add(method, path);
}

void answer_exchange(lua::Context<HttpRoutes> routes, std::int64_t exchange, unsigned status, std::string_view body,
                     std::string_view packed_headers) {
    routes->respond(exchange, status, body, packed_headers);
}

constexpr std::array routes_table{
    luaL_Reg{"add", lua::bind<add_route>},
    luaL_Reg{"respond", lua::bind<answer_exchange>},
};

}  // namespace

HttpRoutes::HttpRoutes(lua::Runtime& runtime, std::string module) {
    runtime.add_module(std::move(module), routes_table, this);
}

void HttpRoutes::set_limits(std::size_t in_all, std::size_t per_address) {
    const std::lock_guard lock(mutex_);
    quota_ = std::make_unique<net::ConnectionQuota>(in_all, per_address);
}

void HttpRoutes::add(std::string_view method, std::string_view path) {
    const std::lock_guard lock(mutex_);
    methods_by_path_[std::string(path)].emplace(method);
}

void HttpRoutes::reset() {
    decltype(waiting_) dropped;  // They are released outside the lock.
    const std::lock_guard lock(mutex_);
    methods_by_path_.clear();
    waiting_.swap(dropped);
}

net::HttpHandler HttpRoutes::before(Node& node, Address service, net::HttpHandler next) {
    return [this, &node, service, next = std::move(next)](net::HttpRequest request, net::HttpResponder responder) {
        std::unique_lock lock(mutex_);
        const auto refuse = [&](net::HttpResponse response) {
            lock.unlock();
            responder(std::move(response));
        };
        const auto route = methods_by_path_.find(request.path());
        if (route == methods_by_path_.end()) {
            lock.unlock();
            return next(std::move(request), std::move(responder));
        }
        const std::set<std::string>& methods = route->second;
        if (request.method == "HEAD" && !methods.contains("HEAD")) request.method = "GET";
        if (!methods.contains(request.method)) return refuse(wrong_method(methods));
        std::string client_key = net::client_key_of(request.peer);
        if (!quota_->take(client_key)) {
            return refuse(net::HttpResponse::plain(429, "Too many requests from this address are waiting."));
        }
        if (!quota_->take(net::ConnectionQuota::everyone)) {
            quota_->release(client_key);
            return refuse(net::HttpResponse::plain(503, "Too many requests are waiting."));
        }
        const std::int64_t exchange = ++last_exchange_;
        waiting_.emplace(exchange, Exchange{std::move(responder), std::move(client_key)});
        lock.unlock();
        if (!node.post(service, to_message(exchange, request, service)))
            respond(exchange, 503, "Nothing answers.\n", {});
    };
}

void HttpRoutes::respond(std::int64_t exchange, unsigned status, std::string_view body,
                         std::string_view packed_headers) {
    net::HttpResponse response{.status = status, .body = std::string(body)};
    for (PackReader reader(packed_headers); !reader.at_end();) {
        const std::string_view name = reader.string();
        response.headers.emplace_back(name, reader.string());
    }
    std::unique_lock lock(mutex_);
    const auto entry = waiting_.extract(exchange);
    if (!entry) return;
    quota_->release(entry.mapped().client_key);
    quota_->release(net::ConnectionQuota::everyone);
    lock.unlock();
    entry.mapped().responder(std::move(response));
}

}  // namespace skyloom::gateway
