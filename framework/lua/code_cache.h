#pragma once

#include <cstdint>
#include <lua.hpp>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace skyloom::lua {

/// How one service uses the cache: not at all, for the files that are there already, or fully.
enum class CacheMode : std::uint8_t { off, exist, on };

/// Each Lua file's bytecode, with its debug information, so that a node reads and compiles a file once. Any thread.
class CodeCache {
public:
    /// As `luaL_loadfilex`: pushes the function or an error, and gives the status. It throws but does not raise.
    int load(lua_State* L, const std::string& path, CacheMode mode, const char* kinds = nullptr);

    void clear();

private:
    std::shared_ptr<const std::string> find(const std::string& path) const;

    mutable std::mutex mutex_;
    std::unordered_map<std::string, std::shared_ptr<const std::string>> bytecode_;
};

}  // namespace skyloom::lua
