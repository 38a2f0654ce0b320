#pragma once

#include <mutex>
#include <set>
#include <unordered_map>

#include "net/connection_quota.h"
#include "net/http/message.h"
#include "services/gateway/venue.h"

namespace skyloom::gateway {

/// The paths that game code answers, and the requests that wait for it. Any thread.
class HttpRoutes {
public:
    /// How many requests may wait. Call it before any port is open.
    void set_limits(std::size_t in_all, std::size_t per_address);
    void add(std::string_view path);

    /// Sends requests for those paths to the gateway service, as the command "http", and the others to `next`.
    /// This object must outlive the handler's last call.
    net::HttpHandler before(std::shared_ptr<const Venue> venue, net::HttpHandler next);
    void respond(std::int64_t exchange, net::HttpResponse response);

private:
    struct Exchange {
        net::HttpResponder responder;
        std::string subscriber;
    };

    std::mutex mutex_;
    std::set<std::string, std::less<>> paths_;
    std::unordered_map<std::int64_t, Exchange> waiting_;
    /// A request that waits has a connection to itself.
    std::unique_ptr<net::ConnectionQuota> quota_;
    std::int64_t last_exchange_ = 0;
};

}  // namespace skyloom::gateway
