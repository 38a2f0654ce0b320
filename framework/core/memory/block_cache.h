#pragma once

#include <array>
#include <cstddef>
#include <cstdlib>
#include <cstring>

namespace skyloom {

/// Small blocks that this thread has just freed, for callers that know a block's size when they free it.
///
/// Services move between workers, so most of what a Lua state frees was allocated by another thread. The allocator
/// would send such a block home with an atomic operation, and hand out a cold one in its place. Here the block that the
/// collector has just touched is the next to be used.
class BlockCache {
public:
    static BlockCache& of_this_thread() {
        static constinit thread_local BlockCache cache;
        return cache;
    }

    /// Null if there is no memory. `size` is not zero.
    void* allocate(std::size_t size) noexcept {
        if (size > largest) return std::malloc(size);
        Shelf& shelf = shelves_[shelf_of(size)];
        void* block = shelf.top;
        if (block == nullptr) return std::malloc(rounded(size));
        std::memcpy(&shelf.top, block, sizeof block);
        shelf.bytes -= rounded(size);
        return block;
    }

    /// `block` came from any thread's cache, with this size.
    void free(void* block, std::size_t size) noexcept {
        if (size > largest || shelves_[shelf_of(size)].bytes >= shelf_room) return std::free(block);
        Shelf& shelf = shelves_[shelf_of(size)];
        std::memcpy(block, &shelf.top, sizeof block);
        shelf.top = block;
        shelf.bytes += rounded(size);
    }

    /// Null if there is no memory, and `block` then stays as it was.
    void* resize(void* block, std::size_t old_size, std::size_t size) noexcept {
        if (old_size > largest && size > largest) return std::realloc(block, size);
        void* moved = allocate(size);
        if (moved == nullptr) return nullptr;
        std::memcpy(moved, block, size < old_size ? size : old_size);
        free(block, old_size);
        return moved;
    }

    /// Gives all to the allocator. A thread does so before it ends.
    void clear() noexcept {
        for (Shelf& shelf : shelves_) {
            while (void* block = shelf.top) {
                std::memcpy(&shelf.top, block, sizeof block);
                std::free(block);
            }
            shelf.bytes = 0;
        }
    }

private:
    static constexpr std::size_t step = 16;
    static constexpr std::size_t shelf_count = 16;
    static constexpr std::size_t shelf_room = std::size_t{32} << 10;
#ifdef SKYLOOM_MIMALLOC
    static constexpr std::size_t largest = step * shelf_count;
#else
    static constexpr std::size_t largest = 0;  // A sanitizer must see every free.
#endif

    struct Shelf {
        void* top = nullptr;
        std::size_t bytes = 0;
    };

    static std::size_t shelf_of(std::size_t size) { return (size - 1) / step; }
    static std::size_t rounded(std::size_t size) { return (shelf_of(size) + 1) * step; }

    std::array<Shelf, shelf_count> shelves_{};
};

}  // namespace skyloom
