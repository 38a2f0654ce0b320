#pragma once

#include <cstdint>
#include <deque>
#include <lua.hpp>
#include <unordered_map>

#include "framework/lua/loading/runtime.h"

namespace skyloom {

/// Puts a table's keys in an order that depends on a seed alone. Lua's own order changes with each process, since it
/// hashes addresses. It adds the module `repeatable_order`, and must outlive the node's services. One thread.
class RepeatableOrder {
public:
    RepeatableOrder(lua::Runtime& runtime, std::uint32_t seed);

    /// Starts to record the order in which this VM creates its objects.
    void track_objects(lua_State* L);
    /// The sort position of a key among the keys of its type.
    std::uint64_t rank(lua_State* L, int index) const;

private:
    struct Allocator {
        RepeatableOrder& order;
        lua_Alloc original;
        void* context;
    };

    static void* allocate(void* allocator, void* block, std::size_t old_size, std::size_t size) noexcept;
    std::uint64_t serial_of(const void* object) const;

    std::uint32_t seed_;
    std::uint64_t objects_ = 0;
    /// By the address of the object's block.
    std::unordered_map<std::uintptr_t, std::uint64_t> serials_;
    std::deque<Allocator> allocators_;
};

}  // namespace skyloom
