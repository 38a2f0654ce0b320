#include "framework/core/memory/heap.h"

#ifdef SKYLOOM_MIMALLOC
#include <mimalloc.h>

#include <array>
#include <mutex>

#include "framework/core/memory/block_cache.h"

namespace skyloom {

namespace {

// The allocator's options are the process's, so this cannot belong to a node.
std::mutex eager_mutex;
int eager_count = 0;
long usual_delay = 0;

// In mimalloc 2.0, `mi_collect` leaves the pages that were freed earlier in a segment that is still in use: they wait
// for the next allocation there. These blocks land in the widest gaps, and are never written to.
void visit_idle_segments() {
    constexpr std::size_t gap = std::size_t{4} << 20U;
    std::array<void*, 16> blocks{};
    for (void*& block : blocks) block = mi_malloc(gap);
    for (void* block : blocks) mi_free(block);
}

}  // namespace

EagerRelease::EagerRelease() {
    const std::lock_guard lock(eager_mutex);
    if (eager_count++ > 0) return;
    usual_delay = mi_option_get(mi_option_decommit_delay);
    mi_option_set(mi_option_decommit_delay, 0);
}

EagerRelease::~EagerRelease() {
    const std::lock_guard lock(eager_mutex);
    if (--eager_count == 0) mi_option_set(mi_option_decommit_delay, usual_delay);
}

void release_free_memory() {
    const EagerRelease eager;
    BlockCache::of_this_thread().clear();
    visit_idle_segments();
    mi_collect(true);
}

}  // namespace skyloom

#else

skyloom::EagerRelease::EagerRelease() = default;
skyloom::EagerRelease::~EagerRelease() = default;
void skyloom::release_free_memory() {}

#endif
