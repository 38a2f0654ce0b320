#pragma once

#include <array>
#include <cstddef>
#include <cstdlib>
#include <cstring>

namespace skyloom {

/// Small blocks that this thread has just freed, for callers that know a block's size when they free it.
///
/// Services move between workers, so most of what a Lua state frees was allocated by another thread. The allocator
/// would return such a block to that thread with an atomic operation, and hand out a cold one. This cache instead
/// reuses the block that the collector has just touched.
class BlockCache {
public:
    static BlockCache& of_this_thread() {
        static constinit thread_local BlockCache cache;
        return cache;
    }

    /// Null if there is no memory. `size` is not zero.
    void* allocate(std::size_t size) noexcept {
        if (size > largest) return std::malloc(size);
        Bin& bin = bins_[bin_of(size)];
        void* block = bin.top;
        if (block == nullptr) return std::malloc(rounded(size));
        std::memcpy(&bin.top, block, sizeof block);
        bin.bytes -= rounded(size);
        return block;
    }

    /// `block` came from any thread's cache, with this size.
    void free(void* block, std::size_t size) noexcept {
        if (size > largest || bins_[bin_of(size)].bytes >= bin_limit) return std::free(block);
        Bin& bin = bins_[bin_of(size)];
        std::memcpy(block, &bin.top, sizeof block);
        bin.top = block;
        bin.bytes += rounded(size);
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

    /// Frees all cached blocks. A thread must call it before it ends.
    void clear() noexcept {
        for (Bin& bin : bins_) {
            while (void* block = bin.top) {
                std::memcpy(&bin.top, block, sizeof block);
                std::free(block);
            }
            bin.bytes = 0;
        }
    }

private:
    static constexpr std::size_t step = 16;
    static constexpr std::size_t bin_count = 16;
    static constexpr std::size_t bin_limit = std::size_t{32} << 10;
#ifdef SKYLOOM_MIMALLOC
    static constexpr std::size_t largest = step * bin_count;
#else
    static constexpr std::size_t largest = 0;  // A sanitizer must see every free.
#endif

    struct Bin {
        void* top = nullptr;
        std::size_t bytes = 0;
    };

    static std::size_t bin_of(std::size_t size) { return (size - 1) / step; }
    static std::size_t rounded(std::size_t size) { return (bin_of(size) + 1) * step; }

    std::array<Bin, bin_count> bins_{};
};

}  // namespace skyloom
