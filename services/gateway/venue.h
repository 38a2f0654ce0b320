#pragma once

#include "framework/core/node.h"
#include "services/codec/codec.h"
#include "services/gateway/limits.h"

namespace skyloom::gateway {

/// What all of a gateway's clients and logins share. It never changes, so any thread may read it.
struct Venue {
    Node& node;
    const codec::Codec& codec;
    Address gateway;
    Limits limits;
    /// Whether requests are timed, which they are for the admin port alone.
    bool is_timed = false;
};

}  // namespace skyloom::gateway
