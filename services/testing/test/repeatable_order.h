#pragma once

#include <cstdint>
#include <deque>
#include <lua.hpp>
#include <unordered_map>

namespace skyloom {

namespace lua {
class Runtime;
}

/// Puts a table's keys in an order that depends on a seed alone. Lua's own order changes with each process, since it
/// hashes addresses. It gives the module `skyloom.internal.testing.test.repeatable_order`, and must outlive the node's
/// services. One thread.
class RepeatableOrder {
public:
    RepeatableOrder(lua::Runtime& runtime, std::uint32_t seed);

    /// From now on, notes the order in which this VM makes its objects.
    void follow(lua_State* L);
    /// Where a key's value stands among others of its type.
    std::uint64_t rank(lua_State* L, int index) const;

private:
    struct Allocator {
        RepeatableOrder& order;
        lua_Alloc plain;
        void* context;
    };

    static void* allocate(void* allocator, void* block, std::size_t old_size, std::size_t size) noexcept;
    std::uint64_t birth_of(const void* object) const;

    std::uint32_t seed_;
    std::uint64_t objects_ = 0;
    /// By the address of the object's block.
    std::unordered_map<std::uintptr_t, std::uint64_t> births_;
    std::deque<Allocator> allocators_;
};

}  // namespace skyloom
