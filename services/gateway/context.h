#pragma once

#include <algorithm>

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
    /// Requests are timed only while the admin port is open.
    bool is_timed = false;
    /// From sys_commands.lua.
    std::vector<std::string> once_only;

    /// Whether the login keeps the command's reply, so that a resent request does not run again.
    bool runs_once(std::string_view command) const {
        return !command.starts_with("sys.") || std::ranges::find(once_only, command) != once_only.end();
    }
};

}  // namespace skyloom::gateway
