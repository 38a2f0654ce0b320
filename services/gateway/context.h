#pragma once

#include "framework/core/actor/node.h"
#include "services/gateway/limits.h"
#include "services/wire/codec.h"

namespace skyloom::gateway {

/// Which commands go to the player's room instead of its agent, and how they are refused if it is in none.
struct RoomCommands {
    std::string_view prefix;
    std::string_view refusal_code;
    std::string_view refusal_message;

    bool include(std::string_view command) const { return command.starts_with(prefix); }
};

/// What all of a gateway's clients and logins share. It never changes, so any thread may read it.
struct GatewayContext {
    Node& node;
    const wire::Codec& codec;
    Address gateway;
    Limits limits;
    RoomCommands room_commands;
    /// Whether requests are timed, which they are for the admin port alone.
    bool is_timed = false;
};

}  // namespace skyloom::gateway
