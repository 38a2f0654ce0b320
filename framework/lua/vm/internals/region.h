#pragma once

#include <lua.hpp>
#include <memory>
#include <memory_resource>
#include <string>

struct GCObject;

namespace skyloom::lua {

/// Lua objects that belong to no state: the code of a file, or one version of a frozen table. Any number of states read
/// them at once, and nobody writes to them. A state keeps a region alive through its `Holds`. Any thread.
class Region {
public:
    struct Options {
        /// Regions of one name are versions of one table.
        std::string name;
        bool keeps_metatables = true;
        /// If the table on top has `__pairs`, replaces it with a plain one. It may throw, but not raise.
        void (*expand_pairs)(lua_State*) = nullptr;
    };

    /// Copies the code of the Lua function on top of the stack.
    explicit Region(lua_State* L);
    /// Copies the table on top of the stack, and all that it holds. Throws at a value that cannot be shared.
    Region(lua_State* L, const Options& options);

    const std::string& name() const { return name_; }
    std::size_t bytes() const { return bytes_; }

    /// The memory of the strings. A state that has kept only a string holds this alone. Every object of the region has
    /// its address in the field `next`.
    const std::shared_ptr<std::pmr::monotonic_buffer_resource>& text() const { return text_; }
    GCObject* root() const { return root_; }

private:
    class Copier;

    std::string name_;
    std::size_t bytes_ = 0;
    std::pmr::monotonic_buffer_resource objects_;
    std::shared_ptr<std::pmr::monotonic_buffer_resource> text_ =
        std::make_shared<std::pmr::monotonic_buffer_resource>();
    GCObject* root_ = nullptr;
};

using RegionPtr = std::shared_ptr<const Region>;

}  // namespace skyloom::lua
