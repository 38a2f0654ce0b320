#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace skyloom {

/// What the parts of a node tell each other. `Settings::state` reads a field, and Lua reaches them all through the
/// module `skyloom.internal.api.node_state`.
struct NodeState {
    using Text = std::optional<std::string>;

    bool is_started = false;
    bool is_draining = false;
    bool is_admin_open = false;
    /// The exit status that the first failure during a shutdown asked for.
    int failure_status = 0;
    /// "text" or "json", unless the log service is the game's own.
    Text log_format;

    /// This node's name, once it is a member of a cluster.
    Text cluster_node;
    /// A Lua module whose function the bootstrap runs before it starts the game.
    Text before_game;
    /// The prefix of the Lua modules that replace single-node implementations: see services/kit/plug_in.lua.
    Text plug_ins;

    /// The keys that the config file sets, separated by spaces.
    std::string config_keys;
    /// Each config file's path and text, as `string.pack("ss")` pairs.
    std::string config_files;
    /// Each key that was assigned an undefined name, and where, in the same form.
    std::string config_unset;
    /// A config key that looks like a misspelling of "database".
    Text misspelt_database_key;

    /// The flags `--latency` and `--jitter`.
    int latency_ms = 0;
    int jitter_ms = 0;
    /// Under `skyloom test`: the seed, and the game's own `preload` file.
    std::optional<std::int64_t> test_seed;
    Text test_preload;
    /// The options of a command that is written in Lua, as packed names and values in turn.
    std::string command_arguments;
};

}  // namespace skyloom
