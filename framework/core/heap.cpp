#include "framework/core/heap.h"

#ifdef SKYLOOM_MIMALLOC
#include <mimalloc.h>
#endif

namespace skyloom {

void release_free_memory() {
#ifdef SKYLOOM_MIMALLOC
    mi_collect(true);
#endif
}

}  // namespace skyloom
