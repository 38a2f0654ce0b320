#pragma once

#include <dirent.h>

#include <memory>
#include <string>

namespace skyloom::lua {

/// A folder as a search path can name it. Such a path has no escape for "?" and ";", so a folder with either is
/// reached through a descriptor, which serves Lua's own searchers too. Any thread.
class SearchFolder {
public:
    /// Throws if the folder needs a descriptor and cannot be opened.
    explicit SearchFolder(const std::string& path);

    const std::string& in_pattern() const { return alias_; }
    /// The path that people know for a file that was found, whether in this folder or not.
    std::string shown(std::string found) const;

private:
    std::string path_;
    std::string alias_;
    std::unique_ptr<DIR, int (*)(DIR*)> opened_{nullptr, closedir};
};

}  // namespace skyloom::lua
