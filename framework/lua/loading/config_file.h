#pragma once

#include <filesystem>

#include "framework/core/actor/settings.h"

namespace skyloom::lua {

/// Runs a config file, which is Lua, and returns its globals. Throws if it fails. `home` holds our `framework/lua/`.
Config read_config(const std::filesystem::path& file, const std::filesystem::path& home);

}  // namespace skyloom::lua
