#pragma once

#include <filesystem>

#include "framework/core/actor/settings.h"

namespace skyloom {

/// Runs the node that `config` describes until it finishes, and returns the exit status. Throws if it cannot start.
/// `home` holds our `lualib/` and `services/`. Call it before the process has any other thread.
/// A node that is given its `config_file` has a control socket.
int run_server(Config config, const std::filesystem::path& home, const std::filesystem::path& config_file = {});

}  // namespace skyloom
