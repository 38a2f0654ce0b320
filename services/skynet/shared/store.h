#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "framework/core/actor/node.h"
#include "services/skynet/shared/document.h"

namespace skyloom::shared {

using DocumentPtr = std::shared_ptr<const Document>;

/// The node's shared tables by name. A version lives until it is replaced and every reader has released it. Any thread.
class Store {
public:
    explicit Store(Node& node) : node_(node) {}

    /// Null if there is none.
    DocumentPtr find(std::string_view name) const;
    std::vector<std::string> names() const;

    /// False, and nothing changes, if the name is taken and `replaces` is not set. A null document frees the name.
    bool publish(std::string_view name, DocumentPtr document, bool replaces);
    /// `watcher` gets a reply once `name` no longer holds `known`, which may be at once.
    void watch(std::string_view name, const Document* known, Caller watcher);

private:
    struct Entry {
        DocumentPtr document;
        std::vector<Caller> watchers;
    };

    Node& node_;
    mutable std::mutex mutex_;
    std::map<std::string, Entry, std::less<>> entries_;
};

/// The module "skyloom.internal.skynet.shared.store". Its context is a `Store`.
std::span<const luaL_Reg> lua_functions();

}  // namespace skyloom::shared
