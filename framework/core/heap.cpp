#include "framework/core/heap.h"

#ifdef SKYLOOM_MIMALLOC
#include <mimalloc.h>

#include <mutex>

#include "framework/core/block_cache.h"

namespace skyloom {

namespace {

// The allocator's options are the process's, so this cannot belong to a node.
std::mutex eager_mutex;
int eager_count = 0;
long usual_delay = 0;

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
    mi_collect(true);
}

}  // namespace skyloom

#else

skyloom::EagerRelease::EagerRelease() = default;
skyloom::EagerRelease::~EagerRelease() = default;
void skyloom::release_free_memory() {}

#endif
