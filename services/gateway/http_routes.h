#pragma once

#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "framework/core/actor/node.h"
#include "net/connection_quota.h"
#include "net/http/message.h"

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::gateway {

/// The paths that one Lua service answers, and the requests that wait for it. Any thread.
class HttpRoutes {
public:
    /// The service gets `add` and `respond` from `require(module)`.
    HttpRoutes(lua::Runtime& runtime, std::string module);

    /// How many requests may wait. Call it before any port is open.
    void set_limits(std::size_t in_all, std::size_t per_address);
    /// A route for GET serves HEAD too, unless that has its own. Any other method on the path gets 405.
    void add(std::string_view method, std::string_view path);
    /// Removes every route, and drops the requests that wait.
    void reset();

    /// Sends requests for those paths to `service`, as the command "http", and the others to `next`.
    /// This object must outlive the handler's last call.
    net::HttpHandler before(Node& node, Address service, net::HttpHandler next);
    /// The headers are names and values in turn.
    void respond(std::int64_t exchange, unsigned status, std::string_view body, std::string_view packed_headers);

private:
    struct Exchange {
        net::HttpResponder responder;
        std::string client_key;
    };

    std::mutex mutex_;
    std::map<std::string, std::set<std::string>, std::less<>> methods_by_path_;
    std::unordered_map<std::int64_t, Exchange> waiting_;
    /// Counts waiting requests, each of which occupies a connection.
    std::unique_ptr<net::ConnectionQuota> quota_;
    std::int64_t last_exchange_ = 0;
};

}  // namespace skyloom::gateway
