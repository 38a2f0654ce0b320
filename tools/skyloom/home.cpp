#include "tools/skyloom/home.h"

#include "framework/core/text/error.h"

namespace skyloom {

std::filesystem::path find_home() {
    namespace fs = std::filesystem;
    const fs::path installed = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/skyloom";
    for (const fs::path& home : {installed, fs::path(SKYLOOM_HOME)}) {
        if (std::error_code ignored; fs::is_directory(home / "lualib/skyloom", ignored)) return home;
    }
    throw Error("Skyloom's Lua library is not in {} (install it with `cmake --install`)", installed.string());
}

}  // namespace skyloom
