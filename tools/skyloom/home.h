#pragma once

#include <filesystem>

namespace skyloom {

/// The folder that holds our `lualib/`, `services/` and `templates/`: `share/skyloom` of the prefix that this program
/// is installed in, or the source tree for one that is not installed.
std::filesystem::path find_home();

}  // namespace skyloom
