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
    std::map<std::string, std::string> arguments;

    /// The file's keys, with the overrides.
    Config read_config() const;
};

int run_game(const Invocation& cli);

enum class Needs { nothing, config };

/// A command whose body is the function that the module `name` returns. It runs in a service, on a
/// node that does not start the game, and gets the arguments as a table of strings. It returns the exit status, or
/// nothing for 0. An error that it raises is shown after "skyloom: ", and the status is 1.
CommandBody lua_command(std::string name, Needs needs = Needs::config);

}  // namespace skyloom
