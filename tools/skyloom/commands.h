#pragma once

#include <functional>
#include <vector>

#include "framework/core/actor/settings.h"

namespace skyloom {

struct Invocation;

/// Runs a command, and returns the exit status. It throws to report an error.
using CommandBody = std::function<int(const Invocation&)>;

/// What was typed on the command line.
struct Invocation {
    /// Holds our `lualib/` and `services/`.
    std::filesystem::path home;
    CommandBody body;
    std::string config_file = "config.lua";
    /// Each is "key=value".
    std::vector<std::string> overrides;
    std::vector<std::string> paths;
    std::map<std::string, std::string> arguments;
    int latency_ms = 0;
    int jitter_ms = 0;

    /// The file's keys, with the overrides, the latency and the jitter.
    Config read_config() const;
};

int run_game(const Invocation& cli);

/// A command whose body is the function that the Lua module `name` returns. That runs on a node without a game, gets
/// the arguments as a table of strings, and returns the exit status. If it raises, that is shown, with status 1.
CommandBody lua_command(std::string name);

}  // namespace skyloom
