#pragma once

#include <filesystem>

namespace skyloom {

/// Runs the node that a config file describes until it finishes, and gives the exit status. Throws if it cannot start.
/// `home` holds our `lualib/` and `services/`. Call it before the process has any other thread.
int run_server(const std::filesystem::path& config_file, const std::filesystem::path& home);

}  // namespace skyloom
