#pragma once

#include <algorithm>
#include <cstddef>

namespace skyloom {

/// Starts to load those bytes into the cache, up to a few pages of them.
inline void prefetch(const void* start, std::size_t size) {
    constexpr std::size_t line = 64;
    constexpr std::size_t most = 16384;
    if (size == 0) return;
    const auto* bytes = static_cast<const char*>(start);
    for (std::size_t offset = 0; offset < std::min(size, most); offset += line) __builtin_prefetch(bytes + offset);
    __builtin_prefetch(bytes + size - 1);
    // Otherwise GCC finds that a function which only prefetches has no effect, and drops its calls.
    asm volatile("");
}

}  // namespace skyloom
