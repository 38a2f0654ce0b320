#include "framework/lua/loading/search_folder.h"

#include "framework/core/text/error.h"

namespace skyloom::lua {

SearchFolder::SearchFolder(const std::string& path) : path_(path), alias_(path) {
    if (path.find_first_of("?;") == std::string::npos) return;
    opened_.reset(opendir(path.c_str()));
    if (!opened_) throw Error("cannot open the folder {}: {}", path, describe_error(errno));
    alias_ = fmt::format("/proc/self/fd/{}", dirfd(opened_.get()));
}

std::string SearchFolder::shown(std::string found) const {
    if (opened_ && found.starts_with(alias_ + '/')) found.replace(0, alias_.size(), path_);
    return found;
}

}  // namespace skyloom::lua
