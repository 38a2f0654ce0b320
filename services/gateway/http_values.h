#pragma once

#include <mutex>
#include <unordered_map>

#include "net/http/message.h"
#include "services/gateway/limits.h"

namespace skyloom::gateway {

/// Applies the value limits to HTTP requests, before any Lua service decodes them. Any thread.
class HttpValueLimits {
public:
    /// Returns a refusal if the request has too many values, or its address has exceeded their rate.
    std::optional<net::HttpResponse> refusal_of(const net::HttpRequest& request, const Limits& limits, Nanoseconds now);

private:
    bool take(const net::Endpoint& client, Nanoseconds now, net::Rate rate, std::size_t count);

    std::mutex mutex_;
    /// By address. Idle ones are removed.
    std::unordered_map<std::string, net::RateLimiter> limiters_;
    Nanoseconds next_sweep_{};
};

}  // namespace skyloom::gateway
