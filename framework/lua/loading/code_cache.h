#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <lua.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "framework/core/actor/address.h"
#include "framework/core/text/text_map.h"
#include "framework/lua/vm/internals/region.h"
#include "framework/lua/vm/standard_library.h"

namespace skyloom::lua {

/// How one service uses the cache: not at all, for the files that are there already, or fully.
enum class CacheMode : std::uint8_t { off, exist, on };

/// Each Lua file's code, so that a node reads, compiles and holds a file once; and which version each service has
/// loaded, which is all that a reload knows of the past. Any thread.
class CodeCache {
public:
    struct Version {
        std::string path;
        std::string bytecode;
        Libraries libraries = all_libraries;
        /// What services run. The first to load this version sets it. It needs the lock.
        mutable RegionPtr code;
    };

    struct Use {
        std::shared_ptr<const Version> version;
        /// The name that it was required by, or one of those below. It lives as long as the cache.
        const std::string* name;
    };

    static constexpr std::string_view as_service = "=service";
    static constexpr std::string_view as_preload = "=preload";
    static constexpr std::string_view as_file = "=file";

    /// Bytecode by path.
    using Files = std::map<std::string, std::string, std::less<>>;

    /// As `luaL_loadfilex`: pushes the function or an error, and returns the status. It throws but does not raise.
    int load(lua_State* L, const std::string& path, std::string_view name, const char* kinds = nullptr);
    /// The same without the cache, and it can raise.
    static int compile(lua_State* L, const char* path, const char* kinds = nullptr);
    /// The bytecode of the function on top of the stack.
    static std::string dump(lua_State* L);

    /// Each file is read again when it is next loaded.
    void clear();
    /// The service has ended.
    void forget(Address service);

    // The rest is for reloading.
    std::vector<std::string> paths() const;
    /// What was last read or published, or null.
    std::shared_ptr<const Version> latest(const std::string& path) const;
    /// In the order of loading.
    std::vector<Use> used_by(Address service) const;
    /// Each service that has loaded one of `files` with other bytecode, and that file's path.
    std::vector<std::pair<Address, std::string>> outdated(const Files& files) const;
    /// Makes `files` the versions to load. Nothing is loaded or adopted until `announce` has returned.
    void publish(const Files& files, const std::function<void()>& announce);
    /// Records that the service runs this bytecode.
    void adopt(Address service, const std::string& path, std::string_view name, std::string_view bytecode);

private:
    struct Entry {
        std::shared_ptr<const Version> version;
        bool is_trusted = false;
    };

    struct Uses {
        std::vector<Use> list;
        /// By the name's number, so that a new name needs no search of the list.
        std::vector<bool> has_name;
    };

    /// Pops a function of this version, and returns the shared copy of its code.
    RegionPtr take_code(lua_State* L, const Version& version);

    // These need the lock.
    std::shared_ptr<const Version> store(const std::string& path, std::string_view bytecode, bool trusts);
    void note(Address service, std::shared_ptr<const Version> version, std::string_view name);

    mutable std::mutex mutex_;
    TextMap<Entry> files_;
    std::unordered_map<Address, Uses> uses_;
    std::deque<std::string> names_;
    TextMap<std::size_t> name_numbers_;
};

}  // namespace skyloom::lua
