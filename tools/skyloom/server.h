#pragma once

#include <filesystem>

#include "framework/core/settings.h"

namespace skyloom {

/// Runs the node that `config` describes until it finishes, and gives the exit status. Throws if it cannot start.
/// `home` holds our `lualib/` and `services/`. Call it before the process has any other thread.
int run_server(Config config, const std::filesystem::path& home);

}  // namespace skyloom
