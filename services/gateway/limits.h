#pragma once

#include <cstddef>

#include "net/rate.h"

namespace skyloom::gateway {

/// How many things may be held, and how many bytes of them.
struct Bound {
    std::size_t count;
    std::size_t bytes;
};

/// Up to this many values are exempt from the rate limit, as they cost less than the request itself.
constexpr std::size_t unmetered_values = 256;

/// Counts values against `rate`, or returns false if it is used up. They may overdraw it, so any message can get in.
inline bool take_values(net::RateLimiter& limiter, Nanoseconds now, net::Rate rate, std::size_t count) {
    if (limiter.spend(now, rate, 0) >= Nanoseconds::zero()) return false;
    limiter.spend(now, rate, count);
    return true;
}

/// The limits that native code enforces. Their names, meanings and defaults are in limits.lua.
struct Limits {
    std::size_t message_bytes;
    int nesting;
    std::size_t message_values;
    std::size_t login_values;
    net::Rate values;
    net::Rate requests;
    net::Rate flood;
    net::Rate bytes;
    net::Rate tls_handshakes;
    Bound waiting;
    std::size_t unsent_bytes;
    Milliseconds handshake_time;
    Milliseconds login_time;
    Milliseconds idle_time;
    Bound kept_pushes;
    Bound kept_replies;
    std::size_t groups_per_player;
    Milliseconds hook_time;
};

}  // namespace skyloom::gateway
