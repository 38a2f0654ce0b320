#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "framework/core/actor/node.h"
#include "framework/lua/vm/internals/region.h"

namespace skyloom::shared {

/// The node's frozen tables by name. A version lives until it is replaced and no service holds it. Any thread.
class Store {
public:
    explicit Store(Node& node) : node_(node) {}

    /// Null if there is none.
    lua::RegionPtr find(std::string_view name) const;
    std::vector<std::string> names() const;

    /// False, and nothing changes, if the name is taken and `replaces` is not set. A null version frees the name.
    bool publish(std::string_view name, lua::RegionPtr version, bool replaces);
    /// `watcher` gets a reply, with the size of `known`, once the name no longer holds that. It may be at once.
    void watch(const lua::Region& known, Caller watcher);

private:
    struct Entry {
        lua::RegionPtr version;
        std::vector<Caller> watchers;
    };

    void tell(Caller watcher, const lua::Region& replaced);

    Node& node_;
    mutable std::mutex mutex_;
    std::map<std::string, Entry, std::less<>> entries_;
};

/// The module "skyloom.internal.skynet.shared.store". Its context is a `Store`.
std::span<const luaL_Reg> lua_functions();
/// The module "skyloom.internal.skynet.shared.views".
std::span<const luaL_Reg> view_functions();

}  // namespace skyloom::shared
