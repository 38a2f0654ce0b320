#include "services/gateway/http_values.h"

#include <algorithm>

#include "net/proxy.h"
#include "services/wire/envelope.h"
#include "services/wire/json.h"
#include "services/wire/value.h"

namespace skyloom::gateway {

namespace {

/// A longer body is refused unparsed if its address has exceeded its rate.
constexpr std::size_t short_body = 4096;

/// Lua takes headers, queries and forms apart with patterns, so each field costs as much as a table.
std::size_t values_in_fields(const net::HttpRequest& request) {
    auto separators = std::ranges::count(request.target, '&');
    if (net::find_header(request.headers, "content-type")
            .value_or("")
            .starts_with("application/x-www-form-urlencoded")) {
        separators += std::ranges::count(request.body, '&');
    }
    return wire::table_weight * (request.headers.size() + static_cast<std::size_t>(separators));
}

/// A route decodes its body whatever the Content-Type says, so any body counts as far as it parses as JSON.
std::size_t values_in_json(std::string_view body) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    while (body.starts_with(byte_order_mark)) body.remove_prefix(byte_order_mark.size());
    if (body.empty()) return 0;
    std::string value;
    wire::read_json(body, wire::max_value_depth, value);
    return wire::count_values(value);
}

net::HttpResponse rate_exceeded() {
    net::HttpResponse response =
        net::HttpResponse::plain(429, "This address sends too many values (the limit values_per_second).");
    response.headers.emplace_back("Retry-After", "1");
    return response;
}

}  // namespace

std::optional<net::HttpResponse> HttpValueLimits::refusal_of(const net::HttpRequest& request, const Limits& limits,
                                                             Nanoseconds now) {
    if (request.body.size() > short_body && !take(request.peer, now, limits.values, 0)) return rate_exceeded();
    const std::size_t count = values_in_fields(request) + values_in_json(request.body);
    const std::size_t metered = std::min(count - std::min(count, unmetered_values), limits.message_values);
    const bool within_rate = metered == 0 || take(request.peer, now, limits.values, metered);
    if (count > limits.message_values) {
        return net::HttpResponse::plain(
            413, fmt::format("The request has {} values, and the limit message_values is {}.", count,
                             limits.message_values));
    }
    return within_rate ? std::nullopt : std::optional(rate_exceeded());
}

bool HttpValueLimits::take(const net::Endpoint& client, Nanoseconds now, net::Rate rate, std::size_t count) {
    const std::lock_guard lock(mutex_);
    if (now >= next_sweep_) {
        next_sweep_ = now + std::chrono::seconds(1);
        std::erase_if(limiters_, [now](const auto& entry) { return entry.second.is_full(now); });
    }
    return take_values(limiters_[net::client_key_of(client)], now, rate, count);
}

}  // namespace skyloom::gateway
