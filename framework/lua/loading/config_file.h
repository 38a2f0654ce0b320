#pragma once

#include <filesystem>

#include "framework/core/actor/settings.h"

namespace skyloom::lua {

/// Runs a config file, which is a Lua program, and gives the globals that it sets. Throws if it fails.
/// `home` holds our `lualib/`.
Config read_config(const std::filesystem::path& file, const std::filesystem::path& home);

}  // namespace skyloom::lua
