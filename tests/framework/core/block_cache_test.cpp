#include "framework/core/memory/block_cache.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <span>
#include <vector>

namespace skyloom {
namespace {

TEST(BlockCache, KeepsEachLiveBlockWholeThroughResizesAndFreesByAnotherCache) {
    std::array<BlockCache, 2> caches;
    std::mt19937 random(1);
    std::vector<std::span<unsigned char>> blocks(200);
    for (int step = 0; step < 50'000; ++step) {
        BlockCache& cache = caches[random() % 2];
        const std::size_t index = random() % blocks.size();
        const auto mark = static_cast<unsigned char>(index);
        std::span<unsigned char>& block = blocks[index];
        const std::size_t size = 1 + random() % 400;
        if (!block.empty() && random() % 2 == 0) {
            ASSERT_EQ(std::ranges::count(block, mark), std::ssize(block));
            cache.free(block.data(), block.size());
            block = {};
            continue;
        }
        const std::size_t kept = std::min(size, block.size());
        void* bytes = block.empty() ? cache.allocate(size) : cache.resize(block.data(), block.size(), size);
        block = {static_cast<unsigned char*>(bytes), size};
        ASSERT_EQ(std::ranges::count(block.first(kept), mark), static_cast<std::ptrdiff_t>(kept));
        std::ranges::fill(block, mark);
    }
    for (const auto& block : blocks) {
        if (!block.empty()) caches[0].free(block.data(), block.size());
    }
    for (BlockCache& cache : caches) cache.clear();
}

}  // namespace
}  // namespace skyloom
