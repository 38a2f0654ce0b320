#pragma once

#include <cstdint>
#include <lua.hpp>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "framework/lua/standard_library.h"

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
    struct Compiled {
        std::string bytecode;
        Libraries libraries = all_libraries;
    };

    std::shared_ptr<const Compiled> find(const std::string& path) const;

    mutable std::mutex mutex_;
    std::unordered_map<std::string, std::shared_ptr<const Compiled>> files_;
};

}  // namespace skyloom::lua
