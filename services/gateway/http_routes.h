#pragma once

#include <mutex>
#include <set>
#include <unordered_map>

#include "net/http/message.h"
#include "services/gateway/venue.h"

namespace skyloom::gateway {

/// The paths that game code answers, and the requests that wait for it. Any thread.
class HttpRoutes {
public:
    void add(std::string_view path);

    /// Sends requests for those paths to the gateway service, as the command "http", and the others to `next`.
    /// This object must outlive the handler's last call.
    net::HttpHandler before(std::shared_ptr<const Venue> venue, net::HttpHandler next);
    void respond(std::int64_t exchange, net::HttpResponse response);

private:
    std::mutex mutex_;
    std::set<std::string, std::less<>> paths_;
    std::unordered_map<std::int64_t, net::HttpResponder> waiting_;
    std::int64_t last_exchange_ = 0;
};

}  // namespace skyloom::gateway
