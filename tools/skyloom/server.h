#pragma once

#include <filesystem>
#include <functional>

#include "framework/core/settings.h"

namespace skyloom {

class Node;

namespace lua {
class Runtime;
}

enum class Sockets { real, in_memory };

/// Gives the node Lua, the network and all that ships with them, for as long as `run` takes. That must close the node.
int with_parts(Node& node, const std::filesystem::path& home, Sockets sockets,
               const std::function<int(lua::Runtime&)>& run);

/// Runs the node that `config` describes until it finishes, and gives the exit status. Throws if it cannot start.
/// `home` holds our `lualib/` and `services/`. Call it before the process has any other thread.
/// A node that is given its `config_file` has a control socket.
int run_server(Config config, const std::filesystem::path& home, const std::filesystem::path& config_file = {});

}  // namespace skyloom
